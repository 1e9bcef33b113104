package turboprop.runtime.partition.owner;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.consumer.BadRecord;
import turboprop.runtime.consumer.RecordDecoder;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.DeferredRecord;
import turboprop.runtime.partition.store.PartitionTimers;
import turboprop.state.v1.OutgoingBatch;

/**
 * One partition's part of a batch, which is committed or rejected as a whole. Its inputs stay in
 * the lease's queues until the commit, so after a failure they are simply taken again.
 */
final class PartitionBatch<S, E, F> {
  private static final String UNKNOWN_KIND = "It has an event that only a newer Turboprop knows";

  /** The queues of a lease that inputs are taken from. */
  enum InputQueue {
    SETTLED,
    RESUMED,
    WAKE_UP,
    INHERITED,
    TIMER,
    RESULT,
    RECORD
  }

  /**
   * One entry taken from a queue. It has no work if its record cannot be decoded or is left to a
   * later release, and no pending input if it is deferred work that only needs its commit.
   */
  record TakenInput<S, E, F>(
      InputQueue queue, @Nullable EntityWork<S, E, F> work, @Nullable PendingInput<E> pending) {
    boolean isForLaterRelease() {
      return work == null && pending != null && !(pending.input instanceof MachineInput.Dropped);
    }
  }

  final PartitionLease<S, E, F> lease;
  final long deleteOutboxAfter;
  final long deleteOutboxThrough;
  final List<TakenInput<S, E, F>> steps = new ArrayList<>();

  private final MachineShell<S, E, F> shell;
  private final Map<String, EntityWork<S, E, F>> byEntity = new LinkedHashMap<>();
  private final List<String> forLaterRelease = new ArrayList<>(0);

  private PartitionBatch(PartitionLease<S, E, F> lease, MachineShell<S, E, F> shell) {
    this.lease = lease;
    this.shell = shell;
    deleteOutboxAfter = lease.outbox.deletedThrough();
    deleteOutboxThrough = lease.outbox.acknowledgedThrough();
  }

  /**
   * Takes up to {@code limit} inputs of each kind. Timers come before events, because an event may
   * set a timer of the same name again. But a timer waits for the effects' results that were sent
   * before it fell due.
   */
  static <S, E, F> PartitionBatch<S, E, F> take(
      PartitionLease<S, E, F> lease, MachineShell<S, E, F> shell, long nowMillis, int limit) {
    PartitionBatch<S, E, F> part = new PartitionBatch<>(lease, shell);
    if (lease.isLeaving()) {
      lease.results.stream().limit(limit).forEach(part::takeResult);
    } else if (!part.takeBacklog(limit)) {
      long until =
          lease.results.isEmpty()
              ? nowMillis
              : Math.min(nowMillis, lease.results.element().sentMillis());
      lease.timers.due(until, limit).forEach(part::takeTimer);
      lease.results.stream().limit(limit).forEach(part::takeResult);
      lease
          .inbox
          .peek(limit)
          .forEach(
              record ->
                  part.takeRecord(InputQueue.RECORD, record, null, lease.lost().includes(record)));
    }
    return part;
  }

  /**
   * Takes from the first non-empty queue of those that must be emptied before any new input is
   * decided. Returns false if all of them are empty.
   */
  private boolean takeBacklog(int limit) {
    Deferrals<S, E, F> deferrals = lease.deferrals;
    if (!deferrals.settled.isEmpty()) {
      deferrals.settled.stream().limit(limit).forEach(this::takeSettled);
    } else if (!deferrals.resumed.isEmpty()) {
      deferrals.resumed.stream()
          .limit(limit)
          .forEach(pending -> takeDeferred(InputQueue.RESUMED, pending));
    } else if (!lease.toWake.isEmpty()) {
      lease.toWake.stream().limit(limit).forEach(this::takeWakeUp);
    } else {
      lease.inherited.stream()
          .limit(limit)
          .forEach(pending -> takeDeferred(InputQueue.INHERITED, pending));
    }
    return !steps.isEmpty();
  }

  /** Leaves the undecided inputs after the first {@code count} to a later batch. */
  void keepFirst(int count) {
    while (steps.size() > count) {
      TakenInput<S, E, F> last = steps.remove(steps.size() - 1);
      EntityWork<S, E, F> work = last.work();
      if (work != null && last.queue() == InputQueue.SETTLED) {
        byEntity.remove(work.entity);
      } else if (work != null) {
        work.inputs.remove(work.inputs.size() - 1);
      }
    }
  }

  /** The next offset to read after this part, by topic. */
  Map<String, Long> offsets() {
    Map<String, Long> offsets = new HashMap<>(lease.offsets());
    for (TakenInput<S, E, F> step : steps) {
      if (step.queue() == InputQueue.RECORD) {
        var record = Objects.requireNonNull(Objects.requireNonNull(step.pending()).record);
        offsets.put(record.topic(), record.offset() + 1);
      }
    }
    return offsets;
  }

  Collection<EntityWork<S, E, F>> work() {
    return byEntity.values();
  }

  /** The work whose decisions the commit stores. */
  List<EntityWork<S, E, F>> decided() {
    return byEntity.values().stream().filter(work -> !work.deferred).toList();
  }

  List<BadRecord> setAside() {
    List<BadRecord> records = new ArrayList<>(0);
    for (PendingInput<E> pending : doneWith()) {
      if (pending.record != null && pending.input instanceof MachineInput.Dropped<E> dropped) {
        records.add(new BadRecord(pending.record, dropped.cause()));
      }
    }
    return records;
  }

  /** The rows that the commit adds to the table {@code deferred}. */
  List<DeferredRecord> newlyDeferred() {
    List<DeferredRecord> rows = new ArrayList<>(0);
    for (int i = 0; i < steps.size(); i++) {
      PendingInput<E> pending = steps.get(i).pending();
      if (pending != null && pending.record != null && isNewlyDeferred(steps.get(i))) {
        var id = new DeferredRecord.Id(lease.nextSerial(), i);
        rows.add(new DeferredRecord(id, pending.entity, pending.record));
      }
    }
    return rows;
  }

  /** The rows that the commit deletes from it. */
  List<DeferredRecord.Id> noLongerDeferred() {
    return doneWith().stream().flatMap(pending -> Stream.ofNullable(pending.deferredAs)).toList();
  }

  OutgoingBatch outgoing() {
    OutgoingBatch.Builder batch = OutgoingBatch.newBuilder();
    for (EntityWork<S, E, F> work : work()) {
      if (!work.deferred && work.decision != null) {
        batch.addAllRecords(work.decision.records());
      }
    }
    return batch.build();
  }

  /** Brings the partition's memory in line with the commit, and publishes. */
  void committed() {
    OutgoingBatch outgoing = outgoing();
    lease.outbox.markDeletedThrough(deleteOutboxThrough);
    if (outgoing.getRecordsCount() > 0) {
      lease.outbox.add(lease.nextSerial(), outgoing);
    }
    for (DeferredRecord row : newlyDeferred()) {
      Objects.requireNonNull(steps.get(row.id().position()).pending()).deferredAs = row.id();
    }
    lease.advanceTo(offsets());
    lease.inbox.removeFirst(count(InputQueue.RECORD));
    removeFrom(lease.toWake, InputQueue.WAKE_UP);
    removeFrom(lease.inherited, InputQueue.INHERITED);
    removeFrom(lease.results, InputQueue.RESULT);
    removeFrom(lease.deferrals.resumed, InputQueue.RESUMED);
    lease.inputsToIsolate = Math.max(0, lease.inputsToIsolate - steps.size());
    for (TakenInput<S, E, F> step : steps) {
      if (step.queue() == InputQueue.SETTLED) {
        lease.deferrals.committed(lease.deferrals.settled.remove());
      } else if (step.isForLaterRelease()) {
        lease.deferrals.awaitUpgrade(Objects.requireNonNull(step.pending()).entity, UNKNOWN_KIND);
      }
    }
    for (EntityWork<S, E, F> work : work()) {
      if (work.deferred) {
        lease.deferrals.add(work);
      } else {
        updateTimers(work);
        lease.deferrals.decided(work);
      }
    }
  }

  /** Called if the commit failed. Cancels the I/O that this batch left running. */
  void cancel() {
    work().stream().filter(work -> work.deferred).forEach(work -> work.cancelled = true);
  }

  /**
   * Called if a fenced commit was a retry. The first try may have succeeded, so the effects'
   * results in it must not be reported as lost.
   */
  void perhapsCommitted() {
    removeFrom(lease.results, InputQueue.RESULT);
  }

  private boolean isNewlyDeferred(TakenInput<S, E, F> step) {
    EntityWork<S, E, F> work = step.work();
    boolean isDeferred = work == null ? step.isForLaterRelease() : work.deferred;
    return isDeferred && Objects.requireNonNull(step.pending()).deferredAs == null;
  }

  private List<PendingInput<E>> doneWith() {
    List<PendingInput<E>> done = new ArrayList<>();
    decided().forEach(work -> done.addAll(work.inputs));
    for (TakenInput<S, E, F> step : steps) {
      if (step.work() == null && !step.isForLaterRelease()) {
        done.add(Objects.requireNonNull(step.pending()));
      }
    }
    return done;
  }

  private int count(InputQueue queue) {
    return (int) steps.stream().filter(step -> step.queue() == queue).count();
  }

  private void removeFrom(Deque<?> entries, InputQueue queue) {
    for (int left = count(queue); left > 0; left--) {
      entries.remove();
    }
  }

  private void updateTimers(EntityWork<S, E, F> work) {
    PartitionTimers timers = lease.timers;
    for (PendingInput<E> pending : work.inputs) {
      if (pending.timer != null) {
        timers.cancel(work.entity, pending.timer);
      }
    }
    Decision<F> decision = work.decision;
    if (decision == null) {
      return;
    }
    if (decision.cleared()) {
      timers.cancelAll(work.entity);
    }
    decision
        .timers()
        .forEach(
            (name, dueAt) ->
                dueAt.ifPresentOrElse(
                    at ->
                        timers.set(
                            new PartitionTimers.Timer(
                                work.entity, name, PartitionTimers.millis(at))),
                    () -> timers.cancel(work.entity, name)));
  }

  private void takeSettled(EntityWork<S, E, F> work) {
    byEntity.put(work.entity, work);
    steps.add(new TakenInput<>(InputQueue.SETTLED, work, null));
  }

  private void takeWakeUp(String entity) {
    PendingInput<E> pending = pending(entity, new MachineInput.Takeover<>(), lease.lost().any());
    pending.isTakeover = true;
    add(InputQueue.WAKE_UP, pending);
  }

  private void takeTimer(PartitionTimers.Timer timer) {
    boolean wasLost = lease.lost().mayHaveFired(timer);
    PendingInput<E> pending =
        pending(timer.entity(), new MachineInput.TimerDue<>(timer.name()), wasLost);
    pending.timer = timer.name();
    add(InputQueue.TIMER, pending);
  }

  private void takeResult(PartitionLease.EffectResult<E> result) {
    PendingInput<E> pending =
        new PendingInput<>(result.entity(), new MachineInput.EventArrived<>(result.event()));
    pending.ifLost = result.ifLost();
    add(InputQueue.RESULT, pending);
  }

  private void takeDeferred(InputQueue queue, PendingInput<E> pending) {
    if (pending.input instanceof MachineInput.Unread) {
      var record = Objects.requireNonNull(pending.record);
      takeRecord(queue, record, pending.deferredAs, pending.wasLost());
    } else {
      add(queue, pending);
    }
  }

  private void takeRecord(
      InputQueue queue,
      ConsumerRecord<String, byte[]> record,
      DeferredRecord.@Nullable Id id,
      boolean wasLost) {
    PendingInput<E> pending = read(record, wasLost);
    pending.record = record;
    pending.deferredAs = id;
    if (pending.input instanceof MachineInput.Dropped) {
      steps.add(new TakenInput<>(queue, null, pending));
    } else if (pending.input.asEvent().filter(e -> isForLaterRelease(pending, e)).isPresent()) {
      forLaterRelease.add(pending.entity);
      steps.add(new TakenInput<>(queue, null, pending));
    } else {
      add(queue, pending);
    }
  }

  /** True for an event of an unknown kind, and the entity's later records except terminations. */
  private boolean isForLaterRelease(PendingInput<E> pending, E event) {
    boolean isBehind =
        lease.deferrals.awaitsUpgrade(pending.entity) || forLaterRelease.contains(pending.entity);
    return !shell.knows(event) || (isBehind && !shell.isTermination(event));
  }

  private PendingInput<E> read(ConsumerRecord<String, byte[]> record, boolean wasLost) {
    try {
      var read = RecordDecoder.decode(record, value -> shell.read(record.topic(), value));
      // With another key the record could be in another partition, which has another owner.
      if (!(read.entity() + "/").startsWith(record.key() + "/")) {
        throw new IllegalArgumentException("The record's key is not that of what it is about");
      }
      return pending(
          Decision.storable(read.entity()), new MachineInput.EventArrived<>(read.event()), wasLost);
    } catch (RuntimeException e) {
      return new PendingInput<>("", new MachineInput.Dropped<>(e.toString()));
    }
  }

  private PendingInput<E> pending(String entity, MachineInput<E> input, boolean wasLost) {
    return new PendingInput<>(entity, wasLost ? new MachineInput.AfterLoss<>(input) : input);
  }

  private void add(InputQueue queue, PendingInput<E> pending) {
    EntityWork<S, E, F> work = byEntity.computeIfAbsent(pending.entity, this::newWork);
    steps.add(new TakenInput<>(queue, work, pending));
    work.inputs.add(pending);
  }

  private EntityWork<S, E, F> newWork(String entity) {
    EntityWork<S, E, F> work = new EntityWork<>(lease, entity);
    work.deferred = lease.deferrals.isWaiting(entity);
    return work;
  }
}
