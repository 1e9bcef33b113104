package turboprop.admin.history.recording;

import com.google.common.collect.ImmutableList;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import io.vertx.core.Vertx;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.event.Observes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.eclipse.microprofile.reactive.messaging.Incoming;
import org.jboss.logging.Logger;
import turboprop.admin.history.watch.Watchers;
import turboprop.runtime.machine.Topics;

/**
 * Feeds the transitions topic to the recorder. Offsets are committed to Kafka about once a second,
 * and only after the database has committed their records. So the next reader of a partition misses
 * nothing. It may repeat records, which the recorder ignores.
 */
@ApplicationScoped
class TransitionConsumer {
  private static final Logger LOG = Logger.getLogger(TransitionConsumer.class);
  private static final String CHANNEL = "admin-transitions";
  private static final long LINGER_MILLIS = 50;
  private static final long OFFSET_INTERVAL_MILLIS = 1000;

  private final Map<Integer, Long> unsavedOffsets = new ConcurrentHashMap<>();
  private final Vertx vertx;
  private final KafkaClientService kafka;
  private final BatchRetrier retrier;
  private final TransitionBatcher batcher;
  private volatile long offsetTimer;

  TransitionConsumer(
      Vertx vertx,
      KafkaClientService kafka,
      TransitionRecorder recorder,
      SetAsideTransitions setAside,
      Watchers watchers) {
    this.vertx = vertx;
    this.kafka = kafka;
    this.batcher =
        new TransitionBatcher(
            this::commit, work -> vertx.setTimer(LINGER_MILLIS, id -> work.run()));
    this.retrier =
        new BatchRetrier(
            batch -> recorder.record(batch.stream().map(TransitionRecords::read).toList()),
            setAside::keep,
            watchers::wakeAll);
  }

  void start(@Observes StartupEvent event) {
    offsetTimer = vertx.setPeriodic(OFFSET_INTERVAL_MILLIS, timer -> saveOffsets());
  }

  void stop(@Observes ShutdownEvent event) {
    vertx.cancelTimer(offsetTimer);
    retrier.stop();
  }

  @Incoming(CHANNEL)
  Uni<Void> on(ConsumerRecords<String, byte[]> poll) {
    return batcher.accept(ImmutableList.copyOf(poll));
  }

  private Uni<Void> commit(List<ConsumerRecord<String, byte[]>> batch) {
    return retrier
        .commit(batch)
        .invoke(() -> batch.forEach(done -> unsavedOffsets.put(done.partition(), done.offset())));
  }

  private void saveOffsets() {
    if (!unsavedOffsets.isEmpty()) {
      kafka
          .<String, byte[]>getConsumer(CHANNEL)
          .runOnPollingThread(this::saveOffsetsWith)
          .subscribe()
          .with(sent -> {}, failure -> LOG.debug("Cannot save the offsets", failure));
    }
  }

  /** If the commit fails, records are only read again. */
  private void saveOffsetsWith(Consumer<String, byte[]> consumer) {
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    unsavedOffsets.forEach(
        (partition, offset) -> {
          unsavedOffsets.remove(partition, offset);
          offsets.put(
              new TopicPartition(Topics.TRANSITIONS, partition), new OffsetAndMetadata(offset + 1));
        });
    offsets.keySet().retainAll(consumer.assignment());
    consumer.commitAsync(offsets, (saved, failure) -> {});
  }
}
