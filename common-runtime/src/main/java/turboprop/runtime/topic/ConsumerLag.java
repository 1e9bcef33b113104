package turboprop.runtime.topic;

import static java.util.stream.Collectors.toMap;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListConsumerGroupOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import turboprop.runtime.telemetry.GaugeSource;

/**
 * Measures the records that a service has yet to commit. It compares the ends of all partitions
 * with the committed offsets, so it also counts records that are read but stuck, and those of a
 * dead replica. Every replica therefore reports the same number.
 */
@Singleton
public class ConsumerLag {
  private static final int TIMEOUT_MILLIS = (int) GaugeSource.TIMEOUT.toMillis();

  private final KafkaAdmins admins;
  private final MeterRegistry meters;

  ConsumerLag(KafkaAdmins admins, MeterRegistry meters) {
    this.admins = admins;
    this.meters = meters;
  }

  /** For a consumer whose offsets Kafka keeps. */
  public void watchGroup(String service, String topic, String group) {
    watch(service, List.of(topic), () -> offsetsOf(group));
  }

  /** {@code committed} gives the next offset to read, for each partition that has one. */
  public void watch(
      String service, List<String> topics, Supplier<Uni<Map<TopicPartition, Long>>> committed) {
    GaugeSource<Map<String, Long>> lags = new GaugeSource<>(() -> lags(topics, committed.get()));
    for (String topic : topics) {
      Gauge.builder("turboprop.consumer.lag.records", lags.as(all -> all.getOrDefault(topic, 0L)))
          .description("Records that the service has yet to commit, in all partitions")
          .tags("service", service, "topic", topic)
          .register(meters);
    }
  }

  /** Records that retention has deleted will never be read, and do not count. */
  static Map<String, Long> byTopic(
      Map<TopicPartition, Long> committed,
      Map<TopicPartition, Long> starts,
      Map<TopicPartition, Long> ends) {
    Map<String, Long> lags = new HashMap<>();
    ends.forEach(
        (partition, end) -> {
          long next =
              Math.max(committed.getOrDefault(partition, 0L), starts.getOrDefault(partition, 0L));
          lags.merge(partition.topic(), Math.max(0, end - next), Long::sum);
        });
    return lags;
  }

  private Uni<Map<String, Long>> lags(
      List<String> topics, Uni<Map<TopicPartition, Long>> committed) {
    return partitionsOf(topics)
        .chain(
            partitions ->
                Uni.combine()
                    .all()
                    .unis(
                        committed,
                        offsets(partitions, OffsetSpec.earliest()),
                        offsets(partitions, OffsetSpec.latest()))
                    .with(ConsumerLag::byTopic));
  }

  private Uni<List<TopicPartition>> partitionsOf(List<String> topics) {
    var options = new DescribeTopicsOptions().timeoutMs(TIMEOUT_MILLIS);
    return answer(admins.shared().describeTopics(topics, options).allTopicNames())
        .map(
            found ->
                found.values().stream()
                    .flatMap(
                        topic ->
                            topic.partitions().stream()
                                .map(part -> new TopicPartition(topic.name(), part.partition())))
                    .toList());
  }

  private Uni<Map<TopicPartition, Long>> offsets(
      List<TopicPartition> partitions, OffsetSpec which) {
    Map<TopicPartition, OffsetSpec> wanted =
        partitions.stream().collect(toMap(partition -> partition, partition -> which));
    var options = new ListOffsetsOptions().timeoutMs(TIMEOUT_MILLIS);
    return answer(admins.shared().listOffsets(wanted, options).all())
        .map(
            found ->
                found.entrySet().stream()
                    .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset())));
  }

  private Uni<Map<TopicPartition, Long>> offsetsOf(String group) {
    var options = new ListConsumerGroupOffsetsOptions().timeoutMs(TIMEOUT_MILLIS);
    return answer(
            admins
                .shared()
                .listConsumerGroupOffsets(group, options)
                .partitionsToOffsetAndMetadata())
        .map(
            found ->
                found.entrySet().stream()
                    .filter(entry -> entry.getValue() != null)
                    .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset())));
  }

  private static <T> Uni<T> answer(KafkaFuture<T> future) {
    return Uni.createFrom().completionStage(future.toCompletionStage());
  }
}
