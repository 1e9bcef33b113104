package turboprop.runtime.topic;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import turboprop.state.v1.Outgoing;

/**
 * Sends records with CloudEvents headers, in order and never past one that failed. Results arrive
 * on one of Kafka's threads. While Kafka is away, a send either waits or fails; it can be repeated.
 */
public final class Publisher {
  private static final byte[] SPEC_VERSION = "1.0".getBytes(UTF_8);
  private static final byte[] SOURCE = "/turboprop".getBytes(UTF_8);
  private static final byte[] SCHEMA_VERSION = "1".getBytes(UTF_8);
  private static final byte[] PROTOBUF = "application/protobuf".getBytes(UTF_8);

  /** Runs work in order, on one thread that may block. */
  @FunctionalInterface
  public interface SendingThread {
    Uni<Void> run(Consumer<Producer<String, byte[]>> work);
  }

  private final SendingThread sendingThread;
  private final Consumer<Outgoing> onAcknowledged;

  public Publisher(SendingThread sendingThread) {
    this(sendingThread, record -> {});
  }

  /**
   * @param onAcknowledged hears of each record that Kafka has, and must not block
   */
  Publisher(SendingThread sendingThread, Consumer<Outgoing> onAcknowledged) {
    this.sendingThread = sendingThread;
    this.onAcknowledged = onAcknowledged;
  }

  /** Completes when Kafka has acknowledged every record. */
  public Uni<Void> send(List<Outgoing> records) {
    return Uni.createFrom().deferred(() -> newSender().send(records));
  }

  public OrderedSender newSender() {
    return new OrderedSender();
  }

  /** Keeps sends in order without making one wait for another. After a failure it sends no more. */
  public final class OrderedSender {
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    private OrderedSender() {}

    public Uni<Void> send(List<Outgoing> records) {
      if (records.isEmpty()) {
        return Uni.createFrom().voidItem();
      }
      return Uni.createFrom()
          .emitter(
              result ->
                  sendingThread
                      .run(producer -> hand(records, producer, result))
                      .subscribe()
                      .with(handed -> {}, cause -> fail(cause, result)));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback gets the outcome.
    private void hand(
        List<Outgoing> records, Producer<String, byte[]> producer, UniEmitter<?> result) {
      AtomicInteger unacknowledged = new AtomicInteger(records.size());
      try {
        for (Outgoing record : records) {
          Throwable earlier = failure.get();
          if (earlier != null) {
            result.fail(earlier);
            return;
          }
          producer.send(
              toKafka(record),
              (position, cause) -> {
                if (cause != null) {
                  fail(cause, result);
                  return;
                }
                if (unacknowledged.decrementAndGet() == 0) {
                  result.complete(null);
                }
                onAcknowledged.accept(record);
              });
        }
      } catch (RuntimeException e) {
        fail(e, result);
      }
    }

    private void fail(Throwable cause, UniEmitter<?> result) {
      failure.compareAndSet(null, cause);
      result.fail(cause);
    }
  }

  private static ProducerRecord<String, byte[]> toKafka(Outgoing outgoing) {
    var record =
        new ProducerRecord<>(
            outgoing.getTopic(), outgoing.getKey(), outgoing.getValue().toByteArray());
    Instant time =
        Instant.ofEpochSecond(outgoing.getTime().getSeconds(), outgoing.getTime().getNanos());
    record
        .headers()
        .add("ce_specversion", SPEC_VERSION)
        .add("ce_id", outgoing.getId().getBytes(UTF_8))
        .add("ce_type", outgoing.getType().getBytes(UTF_8))
        .add("ce_source", SOURCE)
        .add("ce_time", time.toString().getBytes(UTF_8))
        .add("ce_subject", outgoing.getKey().getBytes(UTF_8))
        .add("ce_schemaversion", SCHEMA_VERSION)
        .add("content-type", PROTOBUF);
    return record;
  }
}
