package turboprop.runtime.topic;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.config.TopicConfig;
import turboprop.runtime.config.PlatformSettings;

/**
 * Checks the settings that the broker reports for a topic. Turboprop never alters them. The config
 * is empty if the broker does not allow reading it.
 */
record ExistingTopic(String name, int partitions, int replicas, Map<String, String> config) {
  /** What Turboprop's own topics accept. */
  static final int MESSAGE_BYTES = 1 << 20;

  /** Enough for the largest record, and the lowest default that any broker has had. */
  private static final int LEAST_MESSAGE_BYTES = 1_000_000;

  /** Throws if the topic would lose or refuse records. */
  void requireUsable() {
    if (config.getOrDefault(TopicConfig.CLEANUP_POLICY_CONFIG, "").contains("compact")) {
      throw unusable(
          "is compacted, which would keep only each execution's last record",
          "cleanup.policy=delete");
    }
    long bytes = number(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).orElse(Long.MAX_VALUE);
    if (bytes < LEAST_MESSAGE_BYTES) {
      throw unusable(
          "refuses records of more than %d bytes".formatted(bytes),
          "max.message.bytes=" + MESSAGE_BYTES);
    }
  }

  /** One line for each setting that has no effect because the topic says otherwise. */
  List<String> differences(PlatformSettings wanted) {
    List<String> lines = new ArrayList<>();
    if (partitions != wanted.partitions()) {
      lines.add(difference(partitions + " partitions", "partitions", wanted.partitions()));
    }
    wanted
        .replicationFactor()
        .filter(factor -> factor != replicas)
        .ifPresent(
            factor -> lines.add(difference(replicas + " replicas", "replicationFactor", factor)));
    long millis = wanted.retention().toMillis();
    number(TopicConfig.RETENTION_MS_CONFIG)
        .filter(kept -> kept != millis)
        .ifPresent(
            kept -> lines.add(difference("retention.ms=" + kept, "retention", millis + " ms")));
    return lines;
  }

  /** One line for each way in which it could lose, or refuse, a record that must be kept. */
  List<String> risks() {
    List<String> lines = new ArrayList<>();
    Optional<Long> inSync = number(TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG);
    if (inSync.filter(least -> least > replicas).isPresent()) {
      lines.add(
          "Topic %s has %d replicas but min.insync.replicas=%d, which it can never meet"
              .formatted(name, replicas, inSync.get()));
    }
    if (replicas == 1 && !flushesEachRecord()) {
      lines.add(risk("has one replica, which does not flush each record", "3 replicas"));
    }
    if (replicas > 1 && inSync.filter(least -> least < 2).isPresent()) {
      lines.add(risk("has min.insync.replicas=1", "3 replicas and min.insync.replicas=2"));
    }
    String unclean = TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG;
    if (replicas > 1 && Boolean.parseBoolean(config.get(unclean))) {
      lines.add(risk("may elect a leader that is behind", unclean + "=false"));
    }
    return lines;
  }

  /** If so, a single broker loses nothing in a crash. The sandbox's broker works this way. */
  private boolean flushesEachRecord() {
    return number(TopicConfig.FLUSH_MESSAGES_INTERVAL_CONFIG).orElse(0L) == 1;
  }

  private String risk(String fault, String cure) {
    return "Topic %s %s, so a broker's crash can lose acknowledged records. Give it %s"
        .formatted(name, fault, cure);
  }

  private Optional<Long> number(String key) {
    return Optional.ofNullable(config.get(key)).map(Long::valueOf);
  }

  private String difference(String has, String key, Object value) {
    return "Topic %s has %s and stays so, although turboprop.kafka.%s is %s"
        .formatted(name, has, key, value);
  }

  private IllegalStateException unusable(String fault, String cure) {
    return new IllegalStateException(
        "Cannot start: topic %s %s. Give it %s".formatted(name, fault, cure));
  }
}
