package turboprop.runtime.consumer;

import io.smallrye.mutiny.Uni;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import java.util.function.Consumer;
import org.apache.kafka.common.TopicPartition;

/** Gives access to the Kafka consumer of a channel. */
public interface PollingThread {
  static PollingThread of(KafkaClientService clients, String channel) {
    return work -> clients.<String, byte[]>getConsumer(channel).runOnPollingThread(work);
  }

  /** Runs work between two polls, on the one thread that may use the consumer. */
  Uni<Void> run(Consumer<org.apache.kafka.clients.consumer.Consumer<String, byte[]>> work);

  /** Has a partition delivered again from an offset, unless it is no longer assigned. */
  default void seek(TopicPartition partition, long offset) {
    run(consumer -> consumer.seek(partition, offset)).subscribe().with(done -> {}, moved -> {});
  }
}
