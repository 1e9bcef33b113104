package turboprop.runtime.partition.owner;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.DeferredRecord;
import turboprop.runtime.partition.store.LostCommits;
import turboprop.runtime.partition.store.PartitionStore;
import turboprop.runtime.partition.store.PartitionTimers;

/** The ownership of one partition under one epoch, and what is known of it in memory. */
final class PartitionLease<S, E, F> {
  record EffectResult<E>(String entity, E event, Runnable ifLost, long sentMillis) {}

  final int partition;
  final long epoch;
  final PartitionInbox inbox;
  final PartitionOutbox outbox;
  final PartitionTimers timers = new PartitionTimers();

  /** Busy entities that have yet to be told of the takeover, which comes before any other input. */
  final Deque<String> toWake;

  /** The records that earlier owners deferred. They come next. */
  final Deque<PendingInput<E>> inherited = new ArrayDeque<>();

  final Deferrals<S, E, F> deferrals;

  final Deque<EffectResult<E>> results = new ArrayDeque<>();

  /** How many of the next inputs are committed one at a time, because their batch was rejected. */
  int inputsToIsolate;

  private final Executor thread;
  private final Runnable onInput;
  private long serial;
  private Map<String, Long> offsets;
  private LostCommits lost;
  private boolean leaving;
  private volatile boolean open = true;

  PartitionLease(
      PartitionStore.ClaimedPartition claim,
      PartitionInbox inbox,
      PartitionOutbox outbox,
      MachineShell<S, E, F> shell,
      Executor thread,
      Runnable onInput) {
    this.partition = claim.partition();
    this.epoch = claim.epoch();
    this.serial = claim.serial();
    this.offsets = claim.offsets();
    this.toWake = new ArrayDeque<>(claim.busyEntities());
    this.lost = claim.lost();
    this.deferrals = new Deferrals<>(timers, shell, () -> thread.execute(onInput));
    this.inbox = inbox;
    this.outbox = outbox;
    this.thread = thread;
    this.onInput = onInput;
    claim.deferred().forEach(this::inherit);
    claim.timers().forEach(timers::set);
    claim.unsent().forEach(outbox::add);
    inbox.removeBefore(offsets);
  }

  private void inherit(DeferredRecord.Id id, String entity) {
    PendingInput<E> pending = new PendingInput<>(entity, new MachineInput.Unread<>(lost.any()));
    pending.deferredAs = id;
    inherited.add(pending);
  }

  /** The deferred records that have to be read back before {@code limit} inputs can be taken. */
  List<PendingInput<E>> toLoad(int limit) {
    if (leaving || (deferrals.resumed.isEmpty() && inherited.isEmpty())) {
      return List.of();
    }
    return Stream.concat(deferrals.resumed.stream().limit(limit), inherited.stream().limit(limit))
        .filter(PendingInput::isUnloaded)
        .toList();
  }

  long nextSerial() {
    return serial + 1;
  }

  Map<String, Long> offsets() {
    return offsets;
  }

  /** Whether the database has this epoch, and at least that many commits. */
  boolean matches(Map<Integer, PartitionStore.PartitionVersion> stored, long leastSerial) {
    PartitionStore.PartitionVersion version = stored.get(partition);
    return version != null && version.epoch() == epoch && version.serial() >= leastSerial;
  }

  LostCommits lost() {
    return lost;
  }

  /** Forgets the lost commits once their inputs are dealt with. The next commit stores that. */
  void forgetLossIfOver() {
    if (lost.any()
        && toWake.isEmpty()
        && inherited.isEmpty()
        && !deferrals.holdsLostInput()
        && lost.isReadAgainBy(offsets)
        && timers.nextDueMillis() > lost.untilMillis()) {
      lost = LostCommits.NONE;
    }
  }

  void advanceTo(Map<String, Long> committedOffsets) {
    serial++;
    offsets = committedOffsets;
  }

  /** Leaves records and timers to the next owner. Only the results of effects are still decided. */
  void startLeaving() {
    leaving = true;
  }

  boolean isLeaving() {
    return leaving;
  }

  boolean hasInputs(long nowMillis) {
    boolean hasBacklog = !toWake.isEmpty() || !inherited.isEmpty() || deferrals.hasWorkReady();
    boolean hasNew = hasBacklog || !inbox.isEmpty() || timers.nextDueMillis() <= nowMillis;
    return !results.isEmpty() || (hasNew && !leaving);
  }

  boolean isDrained() {
    return results.isEmpty() && outbox.isEmpty();
  }

  void close() {
    open = false;
    outbox.close();
    results.forEach(result -> result.ifLost().run());
    results.clear();
    deferrals.close();
  }

  EventSink<E> sinkOf(String entity) {
    return new EventSink<>() {
      @Override
      public String entity() {
        return entity;
      }

      @Override
      public int partition() {
        return partition;
      }

      @Override
      public void send(E event) {
        send(event, () -> {});
      }

      @Override
      public void send(E event, Runnable ifLost) {
        EffectResult<E> result =
            new EffectResult<>(entity, event, ifLost, System.currentTimeMillis());
        thread.execute(() -> deliver(result));
      }

      @Override
      public boolean isOpen() {
        return open;
      }
    };
  }

  private void deliver(EffectResult<E> result) {
    if (open) {
      results.add(result);
      onInput.run();
    } else {
      result.ifLost().run();
    }
  }
}
