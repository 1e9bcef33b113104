package turboprop.runtime.partition;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/**
 * Lets through only records that continue from where each partition was assigned. A poll from
 * before a seek can be delivered after it; taking that would skip the records in between. It also
 * notices a log that has lost records under the consumer, and follows it.
 */
final class Positions {
  /** A leftover poll is at most this far behind its seek. Past that, the gap is in the log. */
  private static final int LEFTOVER_POLLS = 20;

  /** Asks Kafka to deliver a partition again from an offset. */
  @FunctionalInterface
  interface Rewind {
    void to(TopicPartition partition, long offset);
  }

  private static final class Position {
    long next;

    /** Nothing that lies before {@link #next} was written later than this. */
    long latestMillis;

    int doubts = LEFTOVER_POLLS;

    Position(long offset, long nowMillis) {
      next = offset;
      latestMillis = nowMillis;
    }
  }

  private final Map<TopicPartition, Position> positions = new HashMap<>();
  private final BiConsumer<TopicPartition, String> onLoss;

  Positions(BiConsumer<TopicPartition, String> onLoss) {
    this.onLoss = onLoss;
  }

  synchronized void startAt(TopicPartition partition, long offset, long nowMillis) {
    positions.put(partition, new Position(offset, nowMillis));
  }

  synchronized void forget(TopicPartition partition) {
    positions.remove(partition);
  }

  synchronized Set<TopicPartition> assigned() {
    return Set.copyOf(positions.keySet());
  }

  synchronized List<ConsumerRecord<String, byte[]>> admit(
      ConsumerRecords<String, byte[]> poll, Rewind rewind) {
    List<ConsumerRecord<String, byte[]>> admitted = new ArrayList<>(poll.count());
    for (TopicPartition partition : poll.partitions()) {
      Position position = positions.get(partition);
      List<ConsumerRecord<String, byte[]>> records = poll.records(partition);
      if (position == null || records.isEmpty()) {
        continue;
      }
      if (position.doubts > 0 && records.get(0).offset() > position.next) {
        position.doubts--;
        rewind.to(partition, position.next);
        continue;
      }
      for (ConsumerRecord<String, byte[]> record : records) {
        if (advance(position, record, partition)) {
          admitted.add(record);
        }
      }
    }
    return admitted;
  }

  /**
   * False for a record that was read before. After a truncation, new records get the offsets of
   * such ones, and only their time tells them apart.
   */
  private boolean advance(
      Position position, ConsumerRecord<?, ?> record, TopicPartition partition) {
    long offset = record.offset();
    if (offset < position.next && record.timestamp() <= position.latestMillis) {
      return false;
    }
    if (offset != position.next) {
      onLoss.accept(
          partition, "it goes on at offset %d instead of %d".formatted(offset, position.next));
    }
    position.next = offset + 1;
    position.latestMillis = Math.max(position.latestMillis, record.timestamp());
    position.doubts = LEFTOVER_POLLS;
    return true;
  }
}
