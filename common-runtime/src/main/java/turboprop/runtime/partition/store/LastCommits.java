package turboprop.runtime.partition.store;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Remembers each partition's last commit outside PostgreSQL, so that a database that has lost
 * commits can be detected. Other replicas read it from the consumer group's offsets in Kafka, whose
 * metadata is the commit's number and time. Safe for any thread.
 */
public final class LastCommits {
  private static final Pattern METADATA = Pattern.compile("(\\d{1,18}) (\\d{1,18})");

  private final Map<Integer, LastCommit> byPartition = new ConcurrentHashMap<>();

  public LastCommit of(int partition) {
    return byPartition.getOrDefault(partition, LastCommit.NONE);
  }

  public void note(int partition, LastCommit commit) {
    byPartition.merge(partition, commit, LastCommit::orLater);
  }

  public Map<TopicPartition, OffsetAndMetadata> toKafka(Collection<TopicPartition> partitions) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    for (TopicPartition partition : partitions) {
      LastCommit last = of(partition.partition());
      long offset = last.offsets().getOrDefault(partition.topic(), 0L);
      offsets.put(partition, new OffsetAndMetadata(offset, last.serial() + " " + last.atMillis()));
    }
    return offsets;
  }

  /** Kafka maps a partition with nothing committed to null. */
  public void noteFromKafka(Map<TopicPartition, OffsetAndMetadata> committed) {
    Map<Integer, Map<String, Long>> offsets = new HashMap<>();
    committed.forEach(
        (partition, stored) -> {
          Matcher metadata = METADATA.matcher(stored == null ? "" : stored.metadata());
          if (stored != null && metadata.matches()) {
            var own = offsets.computeIfAbsent(partition.partition(), number -> new HashMap<>());
            own.put(partition.topic(), stored.offset());
            long serial = Long.parseLong(metadata.group(1));
            long atMillis = Long.parseLong(metadata.group(2));
            note(partition.partition(), new LastCommit(serial, atMillis, Map.copyOf(own)));
          }
        });
  }
}
