package turboprop.runtime.partition.owner;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * The records of one assigned partition that are read but not yet committed. They survive a fenced
 * commit, so the next epoch need not read them again.
 */
final class PartitionInbox {
  private final Deque<ConsumerRecord<String, byte[]>> records = new ArrayDeque<>();
  private long bytes;

  void add(ConsumerRecord<String, byte[]> record) {
    records.add(record);
    bytes += weight(record);
  }

  List<ConsumerRecord<String, byte[]>> peek(int limit) {
    return records.stream().limit(limit).toList();
  }

  void removeFirst(int count) {
    for (int i = 0; i < count; i++) {
      bytes -= weight(records.remove());
    }
  }

  /** Drops what another owner has committed in the meantime. */
  void removeBefore(Map<String, Long> offsets) {
    records.removeIf(record -> record.offset() < offsets.getOrDefault(record.topic(), 0L));
    bytes = records.stream().mapToLong(PartitionInbox::weight).sum();
  }

  void clear() {
    records.clear();
    bytes = 0;
  }

  boolean isEmpty() {
    return records.isEmpty();
  }

  /** Roughly what the records take in memory. */
  long bytes() {
    return bytes;
  }

  private static long weight(ConsumerRecord<String, byte[]> record) {
    return 1024L + (record.value() == null ? 0 : record.value().length);
  }
}
