package turboprop.admin.history.recording;

import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.common.annotation.Identifier;
import io.smallrye.reactive.messaging.kafka.KafkaConsumerRebalanceListener;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jboss.logging.Logger;
import turboprop.runtime.topic.LostRecords;

/** Reports transitions that Kafka has lost. Its consumer would skip them without a word. */
@Singleton
@Identifier("admin-transitions")
class LossCheck implements KafkaConsumerRebalanceListener {
  private static final Logger LOG = Logger.getLogger(LossCheck.class);

  private final LostRecords lost;

  LossCheck(MeterRegistry meters) {
    lost = new LostRecords(meters, "admin");
  }

  @Override
  public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    try {
      Map<TopicPartition, OffsetAndMetadata> stored = consumer.committed(Set.copyOf(partitions));
      Map<TopicPartition, Long> earliest = consumer.beginningOffsets(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      for (TopicPartition partition : partitions) {
        OffsetAndMetadata place = stored.get(partition);
        consumer.seek(
            partition,
            lost.resumeAt(
                partition,
                place == null ? 0 : place.offset(),
                earliest.getOrDefault(partition, 0L),
                ends.getOrDefault(partition, Long.MAX_VALUE)));
      }
    } catch (TimeoutException e) {
      LOG.warnf("Cannot check whether Kafka has lost transitions: %s", e.getMessage());
    }
  }
}
