package turboprop.admin.history.cloudevent;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.consumer.RecordDecoder;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.PlainConsumers;
import turboprop.v1.Transition;
import turboprop.workflow.Protos;

/** Reads the transitions topic for the relay, in a consumer group of admin's replicas. */
final class TransitionSource implements AutoCloseable {
  private static final String GROUP = "turboprop.admin.cloud-events";
  private static final Duration POLL = Duration.ofMillis(200);

  private final Consumer<String, byte[]> consumer;
  private boolean hasJoined;
  private boolean hasUnsaved;

  /** A partition with no saved offset starts at {@code since}, so the past is not published. */
  TransitionSource(Map<String, Object> kafka, PlatformSettings platform, Instant since) {
    int sessionMillis = (int) platform.sessionTimeout().toMillis();
    Map<String, Object> properties = new HashMap<>();
    properties.put(ConsumerConfig.GROUP_ID_CONFIG, GROUP);

    // Only this limit ends a request to join the group soon, if its connection goes silent.
    properties.put(ConsumerConfig.CONNECTIONS_MAX_IDLE_MS_CONFIG, 20_000);
    properties.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 2000);
    properties.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, sessionMillis);
    properties.put(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, sessionMillis / 10);
    consumer = PlainConsumers.open(kafka, properties);
    consumer.subscribe(
        List.of(Topics.TRANSITIONS),
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            seekUnreadPartitions(partitions, since);
            hasJoined = true;
          }

          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
        });
  }

  /** Polls are empty until the consumer has joined its group. */
  boolean hasJoined() {
    return hasJoined;
  }

  /** Skips records that cannot be decoded. The recorder sets those aside and reports them. */
  List<HistoryLookup.PolledTransition> poll() {
    List<HistoryLookup.PolledTransition> batch = new ArrayList<>();
    for (ConsumerRecord<String, byte[]> record : consumer.poll(POLL)) {
      var position = new HistoryLookup.Position(record.partition(), record.offset());
      parse(record)
          .ifPresent(read -> batch.add(new HistoryLookup.PolledTransition(position, read)));
      hasUnsaved = true;
    }
    return batch;
  }

  /** Commits the offsets of everything that has been polled. */
  void save() {
    if (hasUnsaved) {
      consumer.commitSync();
      hasUnsaved = false;
    }
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ofSeconds(1)));
  }

  private void seekUnreadPartitions(Collection<TopicPartition> partitions, Instant since) {
    var saved = consumer.committed(Set.copyOf(partitions));
    Map<TopicPartition, Long> times = new HashMap<>();
    partitions.stream()
        .filter(partition -> saved.get(partition) == null)
        .forEach(partition -> times.put(partition, since.toEpochMilli()));
    if (times.isEmpty()) {
      return;
    }
    Map<TopicPartition, Long> ends = consumer.endOffsets(times.keySet());
    var firsts = consumer.offsetsForTimes(times);
    ends.forEach(
        (partition, end) -> {
          var first = firsts.get(partition);
          consumer.seek(partition, first == null ? end : first.offset());
        });
    consumer.commitSync();
  }

  private static Optional<Transition> parse(ConsumerRecord<String, byte[]> record) {
    try {
      return Optional.of(
          RecordDecoder.decode(record, value -> Protos.parse(Transition.parser(), value)));
    } catch (IllegalArgumentException unreadable) {
      return Optional.empty();
    }
  }
}
