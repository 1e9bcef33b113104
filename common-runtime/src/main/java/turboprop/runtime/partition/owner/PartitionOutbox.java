package turboprop.runtime.partition.owner;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.runtime.thread.OwnerThread;
import turboprop.runtime.topic.OrderedSender;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.OutgoingBatch;

/**
 * Publishes one partition's committed records from memory, in order. After a failure it starts
 * again from the first unacknowledged commit, so receivers see repeats but no gaps.
 *
 * <p>Records that only report progress are held back briefly, so that Kafka flushes a step's
 * command first. An urgent record for the same topic releases them at once.
 */
final class PartitionOutbox {
  private static final Logger LOG = Logger.getLogger(PartitionOutbox.class);
  private static final Duration PAUSE = Duration.ofMillis(500);

  private static final Duration LINGER = Duration.ofMillis(50);

  private static final class Unacknowledged {
    final OutgoingBatch batch;
    final long sinceMillis = System.currentTimeMillis();

    /** How many of its records the current sender has yet to get acknowledged. */
    int open;

    Unacknowledged(OutgoingBatch batch) {
      this.batch = batch;
      open = batch.getRecordsCount();
    }
  }

  /** Some of one commit's records. */
  private record CommitPart(long serial, List<Outgoing> records) {}

  private final Supplier<OrderedSender> newSender;
  private final OwnerThread thread;
  private final Runnable onAcknowledged;
  private final NavigableMap<Long, Unacknowledged> unacknowledged = new TreeMap<>();
  private final List<CommitPart> lingering = new ArrayList<>();
  private final Set<String> lingeringTopics = new HashSet<>();
  private OrderedSender sender;
  private boolean paused;
  private boolean closed;
  private long bytes;
  private long lastAdded;
  private long deletedThrough;

  PartitionOutbox(Supplier<OrderedSender> newSender, OwnerThread thread, Runnable onAcknowledged) {
    this.newSender = newSender;
    this.thread = thread;
    this.onAcknowledged = onAcknowledged;
    this.sender = newSender.get();
  }

  void add(long serial, OutgoingBatch batch) {
    if (lastAdded == 0) {
      deletedThrough = serial - 1;
    }
    lastAdded = serial;
    unacknowledged.put(serial, new Unacknowledged(batch));
    bytes += batch.getSerializedSize();
    if (!paused) {
      sendOrHold(serial, batch.getRecordsList());
    }
  }

  /** The stored rows after {@link #deletedThrough} and up to this one are no longer needed. */
  long acknowledgedThrough() {
    if (unacknowledged.isEmpty()) {
      return lastAdded;
    }
    return Math.max(deletedThrough, unacknowledged.firstKey() - 1);
  }

  long deletedThrough() {
    return deletedThrough;
  }

  void markDeletedThrough(long serial) {
    deletedThrough = Math.max(deletedThrough, serial);
  }

  boolean hasRowsToDelete() {
    return acknowledgedThrough() > deletedThrough;
  }

  boolean isEmpty() {
    return unacknowledged.isEmpty() && !hasRowsToDelete();
  }

  long unacknowledgedBytes() {
    return bytes;
  }

  /** When the oldest unacknowledged commit was made, or {@code Long.MAX_VALUE} if there is none. */
  long waitingSinceMillis() {
    return unacknowledged.isEmpty()
        ? Long.MAX_VALUE
        : unacknowledged.firstEntry().getValue().sinceMillis;
  }

  void close() {
    closed = true;
  }

  private void sendOrHold(long serial, List<Outgoing> records) {
    Set<String> awaited = new HashSet<>();
    records.stream().filter(r -> !r.getRoutine()).forEach(r -> awaited.add(r.getTopic()));
    List<Outgoing> now = new ArrayList<>();
    List<Outgoing> later = new ArrayList<>();
    records.forEach(record -> (awaited.contains(record.getTopic()) ? now : later).add(record));
    if (!now.isEmpty()) {
      List<CommitPart> parts =
          Collections.disjoint(awaited, lingeringTopics) ? new ArrayList<>() : takeLingering();
      parts.add(new CommitPart(serial, now));
      send(parts);
    }
    if (!later.isEmpty()) {
      hold(new CommitPart(serial, later));
    }
  }

  private void hold(CommitPart part) {
    if (lingering.isEmpty()) {
      thread.after(LINGER, () -> endLinger(part.serial()));
    }
    lingering.add(part);
    part.records().forEach(record -> lingeringTopics.add(record.getTopic()));
  }

  private void endLinger(long since) {
    if (!closed && !lingering.isEmpty() && lingering.get(0).serial() == since) {
      send(takeLingering());
    }
  }

  private List<CommitPart> takeLingering() {
    List<CommitPart> parts = new ArrayList<>(lingering);
    lingering.clear();
    lingeringTopics.clear();
    return parts;
  }

  private void send(List<CommitPart> parts) {
    OrderedSender used = sender;
    List<Outgoing> records = new ArrayList<>();
    parts.forEach(part -> records.addAll(part.records()));
    used.send(records)
        .emitOn(thread)
        .subscribe()
        .with(sent -> acknowledge(used, parts), cause -> pause(used, cause));
  }

  /** Ignores a sender that has failed, because its commits are sent again in full. */
  private void acknowledge(OrderedSender used, List<CommitPart> parts) {
    if (used != sender) {
      return;
    }
    for (CommitPart part : parts) {
      Unacknowledged commit = Objects.requireNonNull(unacknowledged.get(part.serial()));
      commit.open -= part.records().size();
      if (commit.open == 0) {
        unacknowledged.remove(part.serial());
        bytes -= commit.batch.getSerializedSize();
      }
    }
    onAcknowledged.run();
  }

  private void pause(OrderedSender failed, Throwable cause) {
    if (failed != sender || closed) {
      return;
    }
    LOG.warnf("Cannot publish, and will try again: %s", cause);
    sender = newSender.get();
    paused = true;
    takeLingering();
    thread.after(PAUSE, this::resume);
  }

  private void resume() {
    paused = false;
    if (!closed) {
      unacknowledged.forEach(
          (serial, unsent) -> {
            unsent.open = unsent.batch.getRecordsCount();
            send(List.of(new CommitPart(serial, unsent.batch.getRecordsList())));
          });
    }
  }
}
