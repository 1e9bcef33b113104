package turboprop.runtime.partition;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.stream.Stream;

/** The ownership of one partition under one epoch, and what is known of it in memory. */
final class Tenure<S, E, F> {
  record Letter<E>(String entity, E event, Runnable ifLost, long sentMillis) {}

  final int partition;
  final long epoch;
  final Inbox inbox;
  final Outbox outbox;
  final Timers timers = new Timers();

  /** Busy entities that have not been told of the takeover yet. Nothing else is decided before. */
  final Deque<String> toWake;

  /** The records that earlier owners deferred. They come next. */
  final Deque<Pending<E>> inherited = new ArrayDeque<>();

  final Deferrals<S, E, F> deferrals;

  /** News from effects. */
  final Deque<Letter<E>> mail = new ArrayDeque<>();

  /** So many of the next inputs were in a batch that was refused, and are committed one by one. */
  int suspects;

  private final Executor thread;
  private final Runnable onMail;
  private long serial;
  private Map<String, Long> offsets;
  private LostCommits lost;
  private boolean leaving;
  private volatile boolean open = true;

  Tenure(
      PartitionStore.Claim claim,
      Inbox inbox,
      Outbox outbox,
      Shell<S, E, F> shell,
      Executor thread,
      Runnable onMail) {
    this.partition = claim.partition();
    this.epoch = claim.epoch();
    this.serial = claim.serial();
    this.offsets = claim.offsets();
    this.toWake = new ArrayDeque<>(claim.busyEntities());
    this.lost = claim.lost();
    this.deferrals = new Deferrals<>(timers, shell, () -> thread.execute(onMail));
    this.inbox = inbox;
    this.outbox = outbox;
    this.thread = thread;
    this.onMail = onMail;
    claim.deferred().forEach(this::inherit);
    claim.timers().forEach(timers::set);
    claim.unsent().forEach(outbox::add);
    inbox.removeBefore(offsets);
  }

  private void inherit(DeferredRecord.Id id, String entity) {
    Pending<E> pending = new Pending<>(entity, new Input.Unread<>(lost.any()));
    pending.deferredAs = id;
    inherited.add(pending);
  }

  /** The deferred records that have to be read back before {@code limit} inputs can be taken. */
  List<Pending<E>> toLoad(int limit) {
    if (leaving || (deferrals.resumed.isEmpty() && inherited.isEmpty())) {
      return List.of();
    }
    return Stream.concat(deferrals.resumed.stream().limit(limit), inherited.stream().limit(limit))
        .filter(Pending::isUnloaded)
        .toList();
  }

  long nextSerial() {
    return serial + 1;
  }

  Map<String, Long> offsets() {
    return offsets;
  }

  /** Whether the database has this epoch, and at least that many commits. */
  boolean matches(Map<Integer, PartitionStore.Version> stored, long leastSerial) {
    PartitionStore.Version version = stored.get(partition);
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

  /** From now on, records and timers are left to the next owner. */
  void startLeaving() {
    leaving = true;
  }

  boolean isLeaving() {
    return leaving;
  }

  boolean hasInputs(long nowMillis) {
    boolean hasBacklog = !toWake.isEmpty() || !inherited.isEmpty() || deferrals.hasWorkReady();
    boolean hasNew = hasBacklog || !inbox.isEmpty() || timers.nextDueMillis() <= nowMillis;
    return !mail.isEmpty() || (hasNew && !leaving);
  }

  boolean isDrained() {
    return mail.isEmpty() && outbox.isEmpty();
  }

  void close() {
    open = false;
    outbox.close();
    mail.forEach(letter -> letter.ifLost().run());
    mail.clear();
    deferrals.close();
  }

  Mailbox<E> mailboxOf(String entity) {
    return new Mailbox<>() {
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
        Letter<E> letter = new Letter<>(entity, event, ifLost, System.currentTimeMillis());
        thread.execute(() -> deliver(letter));
      }

      @Override
      public boolean isOpen() {
        return open;
      }
    };
  }

  private void deliver(Letter<E> letter) {
    if (open) {
      mail.add(letter);
      onMail.run();
    } else {
      letter.ifLost().run();
    }
  }
}
