package turboprop.runtime.consumer;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jboss.logging.Logger;
import turboprop.runtime.thread.OwnerThread;

/**
 * Keeps one consumer's place in its partitions. It seeks when they are assigned, reports records
 * that Kafka has lost, and saves the reader's progress in the consumer group once a second. Call
 * the methods that take the consumer on its polling thread.
 */
public final class ConsumerOffsets {
  private static final Logger LOG = Logger.getLogger(ConsumerOffsets.class);
  private static final Duration SAVE_INTERVAL = Duration.ofSeconds(1);
  private static final Duration COORDINATOR_TIMEOUT = Duration.ofSeconds(10);

  /** What Kafka knows of newly assigned partitions. Those never saved have a null offset. */
  public record AssignedLogs(
      Map<TopicPartition, OffsetAndMetadata> saved,
      Map<TopicPartition, Long> earliest,
      Map<TopicPartition, Long> ends) {}

  /** Not a Micrometer counter, which drops what is counted before the registry has started. */
  private final AtomicLong losses = new AtomicLong();

  private final ReadPositions positions = new ReadPositions(this::reportLoss);
  private final OwnerThread thread;
  private final PollingThread pollingThread;
  private final Function<Collection<TopicPartition>, Map<TopicPartition, OffsetAndMetadata>> done;
  private volatile Map<TopicPartition, OffsetAndMetadata> saved = Map.of();

  /** {@code done} says, on any thread, how far PostgreSQL has committed some partitions. */
  public ConsumerOffsets(
      OwnerThread thread,
      PollingThread pollingThread,
      MeterRegistry meters,
      Function<Collection<TopicPartition>, Map<TopicPartition, OffsetAndMetadata>> done) {
    this.thread = thread;
    this.pollingThread = pollingThread;
    this.done = done;
    FunctionCounter.builder("turboprop.consumer.losses", losses, AtomicLong::get)
        .tag("service", thread.service())
        .register(meters);
    thread.after(SAVE_INTERVAL, this::saveRegularly);
  }

  /** Asks until Kafka answers, because a failure would leave the partitions assigned but unread. */
  public AssignedLogs describe(
      Consumer<?, ?> consumer, Collection<TopicPartition> partitions, Runnable onTimeout) {
    return new AssignedLogs(
        askKafka(() -> consumer.committed(Set.copyOf(partitions)), onTimeout),
        askKafka(() -> consumer.beginningOffsets(partitions), onTimeout),
        askKafka(() -> consumer.endOffsets(partitions), onTimeout));
  }

  /** Seeks. Repeats are harmless, so a log without the stored offset is read from its start. */
  public void resume(
      Consumer<?, ?> consumer, TopicPartition partition, long stored, AssignedLogs logs) {
    long earliest = logs.earliest().getOrDefault(partition, 0L);
    long end = logs.ends().getOrDefault(partition, Long.MAX_VALUE);
    if (stored < earliest) {
      reportLoss(partition, "%d were deleted before they were read".formatted(earliest - stored));
    } else if (stored > end) {
      reportLoss(
          partition, "it ends at offset %d, but had been read up to %d".formatted(end, stored));
    }
    long start = stored < earliest || stored > end ? earliest : stored;
    positions.startAt(partition, start, System.currentTimeMillis());
    consumer.seek(partition, start);
  }

  /** The records of a poll that continue from those accepted before. */
  public List<ConsumerRecord<String, byte[]>> admit(ConsumerRecords<String, byte[]> poll) {
    return positions.admit(poll, pollingThread::seek);
  }

  public void forget(Collection<TopicPartition> revoked) {
    revoked.forEach(positions::forget);
  }

  /** Asks Kafka by committing offsets, which it accepts only from a current member. Never fails. */
  public Uni<Boolean> owns(int partition) {
    return save(partitionsOf(partition)).replaceWith(true).onFailure().recoverWithItem(false);
  }

  /** Seeks back. Does nothing while the partition is being assigned, since the assignment seeks. */
  public void readAgain(int number, Map<String, Long> offsets) {
    for (TopicPartition partition : partitionsOf(number)) {
      long offset = offsets.getOrDefault(partition.topic(), 0L);
      positions.startAt(partition, offset, System.currentTimeMillis());
      pollingThread.seek(partition, offset);
    }
  }

  public void saveBeforeLeaving(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    try {
      consumer.commitAsync(done.apply(partitions), (offsets, refusal) -> {});
    } catch (KafkaException e) {
      LOG.debug("Cannot save the offsets", e);
    }
  }

  private void saveRegularly() {
    Collection<TopicPartition> assigned = positions.assigned();
    var latest = done.apply(assigned);
    if (latest.isEmpty() || latest.equals(saved)) {
      thread.after(SAVE_INTERVAL, this::saveRegularly);
      return;
    }
    save(assigned)
        .eventually(() -> thread.after(SAVE_INTERVAL, this::saveRegularly))
        .subscribe()
        .with(offsets -> saved = offsets, cause -> LOG.debug("Cannot save the offsets", cause));
  }

  private Uni<Map<TopicPartition, OffsetAndMetadata>> save(Collection<TopicPartition> partitions) {
    CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> answer = new CompletableFuture<>();
    return Uni.createFrom()
        .deferred(() -> pollingThread.run(consumer -> commit(consumer, partitions, answer)))
        .chain(() -> Uni.createFrom().completionStage(answer))
        .ifNoItem()
        .after(COORDINATOR_TIMEOUT)
        .fail();
  }

  private void commit(
      Consumer<?, ?> consumer,
      Collection<TopicPartition> partitions,
      CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> answer) {
    if (partitions.isEmpty() || !positions.assigned().containsAll(partitions)) {
      answer.completeExceptionally(new IllegalStateException("The partitions have moved"));
      return;
    }
    var offsets = done.apply(partitions);
    consumer.commitAsync(
        offsets,
        (taken, refusal) -> {
          if (refusal == null) {
            answer.complete(offsets);
          } else {
            answer.completeExceptionally(refusal);
          }
        });
  }

  private <T> Map<TopicPartition, T> askKafka(
      Supplier<Map<TopicPartition, T>> question, Runnable onTimeout) {
    while (!thread.isStopped()) {
      try {
        return question.get();
      } catch (TimeoutException e) {
        onTimeout.run();
        LOG.warnf("The %s cannot reach Kafka, and keeps trying: %s", thread.service(), e);
      }
    }
    return Map.of();
  }

  private void reportLoss(TopicPartition partition, String cause) {
    losses.incrementAndGet();
    LOG.errorf(
        "Kafka has lost records of %s: %s. Status checks will make up for them;"
            + " see docs/operating/disasters.md",
        partition, cause);
  }

  private List<TopicPartition> partitionsOf(int number) {
    return positions.assigned().stream().filter(each -> each.partition() == number).toList();
  }
}
