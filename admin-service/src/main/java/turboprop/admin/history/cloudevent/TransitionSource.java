package turboprop.admin.history.cloudevent;

import com.google.protobuf.InvalidProtocolBufferException;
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
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Topics;
import turboprop.v1.Transition;
import turboprop.workflow.Protos;

/** The transitions topic, shared among admin's replicas by a group of the relay's own. */
final class TransitionSource implements AutoCloseable {
  private static final String GROUP = "turboprop.admin.cloud-events";
  private static final Duration POLL = Duration.ofMillis(200);

  private final Consumer<byte[], byte[]> consumer;
  private boolean hasJoined;
  private boolean hasUnsaved;

  /**
   * @param since where to begin the very first time, so that consumers are not told old news
   */
  TransitionSource(Map<String, Object> kafka, PlatformSettings platform, Instant since) {
    int sessionMillis = (int) platform.sessionTimeout().toMillis();
    Map<String, Object> properties = new HashMap<>(kafka);
    properties.put(ConsumerConfig.GROUP_ID_CONFIG, GROUP);
    properties.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
    properties.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    properties.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    properties.put(ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
    // Nothing else ends a request to join the group on a silent connection in good time.
    properties.put(ConsumerConfig.CONNECTIONS_MAX_IDLE_MS_CONFIG, 20_000);
    properties.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 2000);
    properties.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, sessionMillis);
    properties.put(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, sessionMillis / 10);
    consumer =
        new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    consumer.subscribe(
        List.of(Topics.TRANSITIONS),
        new ConsumerRebalanceListener() {
          @Override
          public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            placeNewcomers(partitions, since);
            hasJoined = true;
          }

          @Override
          public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}
        });
  }

  /** Until then, polls are empty. */
  boolean hasJoined() {
    return hasJoined;
  }

  /** Leaves out what is no transition, which the recorder sets aside and reports. */
  List<HistoryLookup.Read> poll() {
    List<HistoryLookup.Read> batch = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
      var position = new HistoryLookup.Position(record.partition(), record.offset());
      parse(record).ifPresent(read -> batch.add(new HistoryLookup.Read(position, read)));
      hasUnsaved = true;
    }
    return batch;
  }

  /** Nothing that has been polled will be read again. */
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

  private void placeNewcomers(Collection<TopicPartition> partitions, Instant since) {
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

  private static Optional<Transition> parse(ConsumerRecord<byte[], byte[]> record) {
    try {
      return record.value() == null
          ? Optional.empty()
          : Optional.of(Protos.parse(Transition.parser(), record.value()));
    } catch (InvalidProtocolBufferException unreadable) {
      return Optional.empty();
    }
  }
}
