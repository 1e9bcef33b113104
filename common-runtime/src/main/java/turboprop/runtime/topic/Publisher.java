package turboprop.runtime.topic;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.operators.multi.processors.UnicastProcessor;
import io.smallrye.reactive.messaging.ClientCustomizer;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.eclipse.microprofile.reactive.messaging.Message;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.telemetry.PublishListener;
import turboprop.runtime.topic.OrderedSender.GuardedValue;
import turboprop.runtime.topic.OrderedSender.RecordSink;
import turboprop.state.v1.Outgoing;

/** The outgoing channel of this JVM. While Kafka is unavailable, a send either waits or fails. */
@Singleton
public class Publisher {
  private static final String CHANNEL = "turboprop-out";

  /**
   * Not an emitter, which passes each message to its sender's event loop first, where a later one
   * from another event loop could overtake it.
   */
  private final UnicastProcessor<Message<ProducerRecord<String, GuardedValue>>> messages =
      UnicastProcessor.create();

  private final KafkaClientService clients;
  private final Consumer<Outgoing> onAcknowledged;

  Publisher(KafkaClientService clients, PublishListener published) {
    this.clients = clients;
    this.onAcknowledged = published::acknowledged;
  }

  @org.eclipse.microprofile.reactive.messaging.Outgoing(CHANNEL)
  Multi<Message<ProducerRecord<String, GuardedValue>>> messages() {
    return messages;
  }

  /**
   * SmallRye and Kafka both read {@code retries}. It is 0 for SmallRye, whose retries would reorder
   * records, and removed here for Kafka, whose retries keep the order.
   */
  @Produces
  @Singleton
  static ClientCustomizer<Map<String, Object>> keepKafkaRetries() {
    return (channel, channelConfig, properties) -> {
      properties.remove(ProducerConfig.RETRIES_CONFIG);
      return properties;
    };
  }

  /** Sends through the channel, in order. Completes when Kafka has acknowledged every record. */
  public Uni<Void> send(List<Outgoing> records) {
    return Uni.createFrom()
        .deferred(() -> new OrderedSender(this::viaChannel, onAcknowledged).send(records));
  }

  /** For the partition runtime only. The package's documentation says why it skips the channel. */
  public OrderedSender newDirectSender() {
    return new OrderedSender(this::viaProducer, onAcknowledged);
  }

  /**
   * Looks up each record's topic first. In the channel, every record of a missing topic would block
   * the one sending thread in turn. Here only the first does, and its failure ends the send.
   */
  private Uni<Void> viaChannel(Consumer<RecordSink> work) {
    return onSendingThread(
        producer ->
            work.accept(
                (record, onResult) -> {
                  producer.partitionsFor(record.topic());
                  emit(record, onResult);
                }));
  }

  private Uni<Void> viaProducer(Consumer<RecordSink> work) {
    return onSendingThread(producer -> work.accept(RecordSink.of(producer)));
  }

  private Uni<Void> onSendingThread(Consumer<Producer<String, GuardedValue>> work) {
    return Uni.createFrom()
        .deferred(
            () -> clients.<String, GuardedValue>getProducer(CHANNEL).runOnSendingThread(work));
  }

  private void emit(
      ProducerRecord<String, GuardedValue> record, Consumer<@Nullable Throwable> onResult) {
    messages.onNext(
        Message.of(record, () -> report(onResult, null), cause -> report(onResult, cause)));
  }

  /** Always succeeds, because a failed nack would end the channel for good. */
  private static CompletionStage<Void> report(
      Consumer<@Nullable Throwable> onResult, @Nullable Throwable cause) {
    onResult.accept(cause);
    return completedFuture(null);
  }
}
