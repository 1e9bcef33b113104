package turboprop.runtime.topic;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;
import turboprop.state.v1.Outgoing;

/**
 * Sends records with CloudEvents headers, in order and without waiting for acknowledgements in
 * between. Once a record has failed, it sends no more, so that none overtakes the failed one.
 * Results arrive on one of Kafka's threads.
 */
public final class OrderedSender {
  private static final byte[] SPEC_VERSION = "1.0".getBytes(UTF_8);
  private static final byte[] SOURCE = "/turboprop".getBytes(UTF_8);
  private static final byte[] SCHEMA_VERSION = "1".getBytes(UTF_8);
  private static final byte[] PROTOBUF = "application/protobuf".getBytes(UTF_8);

  /** A channel or a producer. */
  public interface RecordSink {
    void send(ProducerRecord<String, GuardedValue> record, Consumer<@Nullable Throwable> onResult);

    @SuppressWarnings("FutureReturnValueIgnored") // The callback gets the outcome.
    static RecordSink of(Producer<String, GuardedValue> producer) {
      return (record, onResult) ->
          producer.send(record, (position, cause) -> onResult.accept(cause));
    }
  }

  /** Runs work with a sink, in the order of the calls, on a thread where that sink may be used. */
  public interface RecordTransport {
    Uni<Void> run(Consumer<RecordSink> work);
  }

  /** A record's value, and the first failure of its sender. */
  public record GuardedValue(ByteString bytes, AtomicReference<@Nullable Throwable> failure) {}

  /**
   * Stops the records that were already queued in the channel when an earlier one failed. The
   * producer calls it on the sending thread, just before it accepts each record.
   */
  public static final class GuardedValueSerializer implements Serializer<GuardedValue> {
    @Override
    public byte[] serialize(String topic, GuardedValue value) {
      Throwable earlier = value.failure().get();
      if (earlier != null) {
        throw new SerializationException("Not sent, because an earlier record failed", earlier);
      }
      return value.bytes().toByteArray();
    }
  }

  private final RecordTransport transport;
  private final Consumer<Outgoing> onAcknowledged;
  private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  /** {@code onAcknowledged} gets each record that Kafka has stored, and must not block. */
  public OrderedSender(RecordTransport transport, Consumer<Outgoing> onAcknowledged) {
    this.transport = transport;
    this.onAcknowledged = onAcknowledged;
  }

  /** Completes when Kafka has acknowledged every record. */
  public Uni<Void> send(List<Outgoing> records) {
    if (records.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return Uni.createFrom()
        .emitter(
            result ->
                transport
                    .run(sink -> sendEach(records, sink, result))
                    .subscribe()
                    .with(queued -> {}, cause -> fail(cause, result)));
  }

  private void sendEach(List<Outgoing> records, RecordSink sink, UniEmitter<?> result) {
    AtomicInteger unacknowledged = new AtomicInteger(records.size());
    for (Outgoing record : records) {
      Throwable earlier = failure.get();
      if (earlier != null) {
        result.fail(earlier);
        return;
      }
      sink.send(
          toKafka(record),
          cause -> {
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
  }

  private void fail(Throwable cause, UniEmitter<?> result) {
    failure.compareAndSet(null, cause);
    result.fail(cause);
  }

  private ProducerRecord<String, GuardedValue> toKafka(Outgoing outgoing) {
    var record =
        new ProducerRecord<>(
            outgoing.getTopic(), outgoing.getKey(), new GuardedValue(outgoing.getValue(), failure));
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
