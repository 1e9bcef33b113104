package turboprop.runtime.partition.store;

import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Identifies the inputs of the commits that PostgreSQL has lost. Those commits already published
 * their records and started their effects, so their inputs must not be decided as if they were new.
 *
 * <p>Until all of these inputs are handled, this is stored in the partition's offsets column, under
 * keys that cannot be topic names.
 *
 * @param untilMillis when the last lost commit was made, or 0 if none is lost
 * @param offsets how far the lost commits had read, by topic
 */
public record LostCommits(long untilMillis, Map<String, Long> offsets) {
  public static final LostCommits NONE = new LostCommits(0, Map.of());
  public static final String KEY_PREFIX = "lost/";

  private static final String TIME_KEY = KEY_PREFIX;

  /** How far the clock of a record's sender may be ahead. */
  private static final long CLOCK_SKEW_MILLIS = 5000;

  public static LostCommits upTo(LastCommit last) {
    return new LostCommits(last.atMillis(), last.offsets());
  }

  /** Removes the keys about lost commits from the stored offsets, and returns what they held. */
  public static LostCommits takeFrom(Map<String, Long> stored) {
    Long untilMillis = stored.remove(TIME_KEY);
    Map<String, Long> offsets = new HashMap<>();
    stored.forEach(
        (key, offset) -> {
          if (key.startsWith(KEY_PREFIX)) {
            offsets.put(key.substring(KEY_PREFIX.length()), offset);
          }
        });
    stored.keySet().removeIf(key -> key.startsWith(KEY_PREFIX));
    return untilMillis == null ? NONE : new LostCommits(untilMillis, offsets);
  }

  /** The value of the column {@code partitions.offsets}. */
  public String toJsonWith(Map<String, Long> partitionOffsets) {
    Map<String, Object> stored = new HashMap<>(partitionOffsets);
    if (any()) {
      stored.put(TIME_KEY, untilMillis);
      offsets.forEach((topic, offset) -> stored.put(KEY_PREFIX + topic, offset));
    }
    return new JsonObject(stored).encode();
  }

  public boolean any() {
    return untilMillis > 0;
  }

  /** Also checks the time, because new records reuse offsets if Kafka has lost records too. */
  public boolean includes(ConsumerRecord<?, ?> record) {
    return record.offset() < offsets.getOrDefault(record.topic(), 0L)
        && record.timestamp() <= untilMillis + CLOCK_SKEW_MILLIS;
  }

  public boolean mayHaveFired(PartitionTimers.Timer timer) {
    return any() && timer.dueMillis() <= untilMillis;
  }

  public boolean isReadAgainBy(Map<String, Long> position) {
    return offsets.entrySet().stream()
        .allMatch(end -> position.getOrDefault(end.getKey(), 0L) >= end.getValue());
  }
}
