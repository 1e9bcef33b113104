package turboprop.runtime.partition.offset;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jboss.logging.Logger;
import turboprop.runtime.thread.OwnerThread;

/** Saves each partition's last commit in the consumer group's offsets, and checks ownership. */
public final class GroupOffsets {
  private static final Logger LOG = Logger.getLogger(GroupOffsets.class);
  private static final Duration SAVE_INTERVAL = Duration.ofSeconds(1);
  private static final Duration COORDINATOR_TIMEOUT = Duration.ofSeconds(10);

  public final LastCommits lastCommits = new LastCommits();

  private final PollingThread pollingThread;
  private final ReadPositions positions;
  private final OwnerThread thread;
  private volatile Map<TopicPartition, OffsetAndMetadata> saved = Map.of();

  public GroupOffsets(PollingThread pollingThread, ReadPositions positions, OwnerThread thread) {
    this.pollingThread = pollingThread;
    this.positions = positions;
    this.thread = thread;
    thread.after(SAVE_INTERVAL, this::saveRegularly);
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

  /** Call this on the polling thread. */
  public void saveBeforeLeaving(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    try {
      consumer.commitAsync(lastCommits.toKafka(partitions), (offsets, refusal) -> {});
    } catch (KafkaException e) {
      LOG.debug("Cannot save the last commits", e);
    }
  }

  private void saveRegularly() {
    Collection<TopicPartition> assigned = positions.assigned();
    if (assigned.isEmpty() || lastCommits.toKafka(assigned).equals(saved)) {
      thread.after(SAVE_INTERVAL, this::saveRegularly);
      return;
    }
    save(assigned)
        .eventually(() -> thread.after(SAVE_INTERVAL, this::saveRegularly))
        .subscribe()
        .with(
            offsets -> saved = offsets, cause -> LOG.debug("Cannot save the last commits", cause));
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
    var offsets = lastCommits.toKafka(partitions);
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

  private List<TopicPartition> partitionsOf(int number) {
    return positions.assigned().stream().filter(each -> each.partition() == number).toList();
  }
}
