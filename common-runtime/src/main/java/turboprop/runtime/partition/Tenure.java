package turboprop.runtime.partition;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.concurrent.Executor;

/** The ownership of one partition under one epoch, and what is known of it in memory. */
final class Tenure<E> {
  record Letter<E>(String entity, E event, Runnable ifLost, long sentMillis) {}

  final int partition;
  final long epoch;
  final Inbox inbox;
  final Outbox outbox;
  final Timers timers = new Timers();

  /** Busy entities that have not been told of the takeover yet. Nothing else is decided before. */
  final Deque<String> toWake;

  /** News from effects. */
  final Deque<Letter<E>> mail = new ArrayDeque<>();

  /** So many of the next inputs were in a batch that was refused, and are committed one by one. */
  int suspects;

  private final Executor thread;
  private final Runnable onMail;
  private long serial;
  private Map<String, Long> offsets;
  private boolean leaving;
  private volatile boolean open = true;

  Tenure(PartitionStore.Claim claim, Inbox inbox, Outbox outbox, Executor thread, Runnable onMail) {
    this.partition = claim.partition();
    this.epoch = claim.epoch();
    this.serial = claim.serial();
    this.offsets = claim.offsets();
    this.toWake = new ArrayDeque<>(claim.busyEntities());
    this.inbox = inbox;
    this.outbox = outbox;
    this.thread = thread;
    this.onMail = onMail;
    claim.timers().forEach(timers::set);
    claim.unsent().forEach(outbox::add);
    inbox.removeBefore(offsets);
  }

  long nextSerial() {
    return serial + 1;
  }

  Map<String, Long> offsets() {
    return offsets;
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
    boolean hasNew = !toWake.isEmpty() || !inbox.isEmpty() || timers.nextDueMillis() <= nowMillis;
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
