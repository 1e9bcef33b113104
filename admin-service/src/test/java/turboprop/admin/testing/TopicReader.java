package turboprop.admin.testing;

import com.google.protobuf.Message;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.config.PlatformSettings;

/** Reads topics from their start. */
@Singleton
public class TopicReader {
  private final KafkaConsumer<String, byte[]> consumer;
  private final Set<String> topics = new HashSet<>();
  private final List<ConsumerRecord<String, byte[]>> seen = new ArrayList<>();

  TopicReader(PlatformSettings platform) {
    consumer =
        new KafkaConsumer<>(
            Map.of(
                ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG,
                platform.bootstrapServers(),
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "earliest",
                ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG,
                false,
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
                20),
            new StringDeserializer(),
            new ByteArrayDeserializer());
  }

  /** What has arrived so far under the key, without repeats. */
  @SuppressWarnings("unchecked") // A message's parser yields messages of the same class.
  public synchronized <M extends Message> Stream<M> read(String topic, String key, M prototype) {
    if (topics.add(topic)) {
      consumer.assign(
          topics.stream()
              .flatMap(name -> consumer.partitionsFor(name).stream())
              .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
              .toList());
    }
    consumer.poll(Duration.ofMillis(5)).forEach(seen::add);
    return List.copyOf(seen).stream()
        .filter(record -> record.topic().equals(topic) && key.equals(record.key()))
        .map(record -> (M) Stored.parse(record.value(), prototype.getParserForType()))
        .distinct();
  }

  @PreDestroy
  synchronized void close() {
    consumer.close();
  }
}
