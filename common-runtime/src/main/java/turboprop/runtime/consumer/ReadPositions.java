package turboprop.runtime.consumer;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.ObjLongConsumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/**
 * Accepts only the records that continue from each partition's expected offset. SmallRye can
 * deliver a poll from before a seek after that seek, and accepting it would skip records. This
 * class also detects that Kafka has lost records while they are being read, and then continues with
 * what is there.
 */
final class ReadPositions {
  /** The most polls that can be left over from before a seek. A gap that lasts longer is a loss. */
  private static final int LEFTOVER_POLLS = 20;

  private static final class ReadPosition {
    long next;

    /** The latest timestamp of any record before {@link #next}. */
    long latestMillis;

    int rewindsLeft = LEFTOVER_POLLS;

    ReadPosition(long offset, long nowMillis) {
      next = offset;
      latestMillis = nowMillis;
    }
  }

  private final Map<TopicPartition, ReadPosition> positions = new HashMap<>();
  private final BiConsumer<TopicPartition, String> onLoss;

  ReadPositions(BiConsumer<TopicPartition, String> onLoss) {
    this.onLoss = onLoss;
  }

  synchronized void startAt(TopicPartition partition, long offset, long nowMillis) {
    positions.put(partition, new ReadPosition(offset, nowMillis));
  }

  synchronized void forget(TopicPartition partition) {
    positions.remove(partition);
  }

  synchronized Set<TopicPartition> assigned() {
    return Set.copyOf(positions.keySet());
  }

  synchronized List<ConsumerRecord<String, byte[]>> admit(
      ConsumerRecords<String, byte[]> poll, ObjLongConsumer<TopicPartition> seek) {
    List<ConsumerRecord<String, byte[]>> admitted = new ArrayList<>(poll.count());
    for (TopicPartition partition : poll.partitions()) {
      ReadPosition position = positions.get(partition);
      List<ConsumerRecord<String, byte[]>> records = poll.records(partition);
      if (position == null || records.isEmpty()) {
        continue;
      }
      if (position.rewindsLeft > 0 && records.get(0).offset() > position.next) {
        position.rewindsLeft--;
        seek.accept(partition, position.next);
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
   * False for a record that was read before. After Kafka truncates a log, new records reuse old
   * offsets, and only their timestamps tell them apart.
   */
  private boolean advance(
      ReadPosition position, ConsumerRecord<?, ?> record, TopicPartition partition) {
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
    position.rewindsLeft = LEFTOVER_POLLS;
    return true;
  }
}
