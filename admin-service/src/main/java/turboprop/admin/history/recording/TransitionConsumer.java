package turboprop.admin.history.recording;

import com.google.common.collect.Maps;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.ShutdownEvent;
import io.smallrye.common.annotation.Identifier;
import io.smallrye.mutiny.Uni;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import io.smallrye.reactive.messaging.kafka.KafkaConsumerRebalanceListener;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Collection;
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
import turboprop.admin.history.watch.Watchers;
import turboprop.runtime.consumer.ConsumerOffsets;
import turboprop.runtime.consumer.PollingThread;
import turboprop.runtime.thread.OwnerThread;

/**
 * Feeds the transitions topic to the recorder. An offset is saved only after the database has
 * committed its record, so the next reader of a partition misses nothing. It may repeat records,
 * which the recorder ignores.
 */
@Singleton
@Identifier(TransitionConsumer.CHANNEL)
class TransitionConsumer implements KafkaConsumerRebalanceListener {
  static final String CHANNEL = "admin-transitions";
  private static final Duration LINGER = Duration.ofMillis(50);

  private final Map<TopicPartition, OffsetAndMetadata> done = new ConcurrentHashMap<>();
  private final OwnerThread thread = new OwnerThread("admin");
  private final ConsumerOffsets offsets;
  private final TransitionBatcher batcher;

  TransitionConsumer(
      KafkaClientService kafka,
      MeterRegistry meters,
      TransitionRecorder recorder,
      SetAsideTransitions setAside,
      Watchers watchers) {
    offsets =
        new ConsumerOffsets(
            thread,
            PollingThread.of(kafka, CHANNEL),
            meters,
            assigned -> new HashMap<>(Maps.filterKeys(done, assigned::contains)));
    var retrier =
        new BatchRetrier(
            thread,
            batch -> recorder.record(batch.stream().map(TransitionRecords::read).toList()),
            setAside::keep,
            watchers::wakeAll);
    batcher =
        new TransitionBatcher(
            batch -> retrier.commit(batch).invoke(() -> noteDone(batch)),
            work -> thread.after(LINGER, work));
  }

  void stop(@Observes ShutdownEvent event) {
    thread.stop();
  }

  @Incoming(CHANNEL)
  Uni<Void> on(ConsumerRecords<String, byte[]> poll) {
    return Uni.createFrom()
        .deferred(() -> batcher.accept(offsets.admit(poll)))
        .runSubscriptionOn(thread);
  }

  @Override
  public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    var logs = offsets.describe(consumer, partitions, () -> {});
    for (TopicPartition partition : partitions) {
      OffsetAndMetadata saved = logs.saved().get(partition);
      done.remove(partition);
      offsets.resume(consumer, partition, saved == null ? 0 : saved.offset(), logs);
    }
  }

  @Override
  public void onPartitionsRevoked(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    offsets.forget(partitions);
  }

  private void noteDone(List<ConsumerRecord<String, byte[]>> batch) {
    for (ConsumerRecord<String, byte[]> record : batch) {
      var partition = new TopicPartition(record.topic(), record.partition());
      done.put(partition, new OffsetAndMetadata(record.offset() + 1));
    }
  }
}
