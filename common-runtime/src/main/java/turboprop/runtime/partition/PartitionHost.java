package turboprop.runtime.partition;

import io.smallrye.mutiny.Uni;
import io.smallrye.reactive.messaging.kafka.KafkaConsumerRebalanceListener;
import io.vertx.mutiny.sqlclient.Pool;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jboss.logging.Logger;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.offset.GroupOffsets;
import turboprop.runtime.partition.offset.PollingThread;
import turboprop.runtime.partition.offset.ReadPositions;
import turboprop.runtime.partition.owner.OwnerContext;
import turboprop.runtime.partition.owner.PartitionOwner;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.PartitionStore;
import turboprop.runtime.thread.OwnerThread;
import turboprop.runtime.topic.ConsumerGroups;
import turboprop.runtime.topic.LostRecords;

/**
 * Connects a Kafka consumer to a {@link PartitionOwner}. The same partition number of all the
 * consumer's topics is one unit of ownership, so a consumer of several topics needs the {@link
 * PairedAssignor}. Reading resumes from the offsets in PostgreSQL. The copy in Kafka only serves to
 * detect lost commits.
 */
public final class PartitionHost
    implements KafkaConsumerRebalanceListener, ConsumerGroups.WithdrawalListener {
  private static final Logger LOG = Logger.getLogger(PartitionHost.class);
  private static final Duration DRAIN_TIMEOUT = Duration.ofSeconds(3);
  private static final Duration WITHDRAWAL_TIMEOUT = Duration.ofSeconds(1);

  private final String name;
  private final OwnerThread thread;
  private final PartitionOwner<?, ?, ?> owner;
  private final PollingThread pollingThread;
  private final Duration handOverTimeout;
  private final LostRecords lost;
  private final ReadPositions positions;
  private final GroupOffsets groupOffsets;
  private final Set<Integer> held = ConcurrentHashMap.newKeySet();
  private final CompletableFuture<Void> stopped = new CompletableFuture<>();
  private volatile CompletableFuture<Void> withdrawn = new CompletableFuture<>();
  private volatile boolean joined;

  <S, E, F> PartitionHost(
      String name,
      Machine<S, E, F> machine,
      MachineShell<S, E, F> shell,
      Pool pool,
      String schema,
      OwnerContext context,
      PollingThread pollingThread) {
    this.name = name;
    this.pollingThread = pollingThread;
    handOverTimeout = context.handOverTimeout();
    lost = new LostRecords(context.meters(), name);
    thread = new OwnerThread(name);
    positions = new ReadPositions(lost::report);
    groupOffsets = new GroupOffsets(pollingThread, positions, thread);
    PartitionStore store = new PartitionStore(pool, schema, thread);
    owner = new PartitionOwner<>(name, machine, shell, store, context, thread, groupOffsets);
  }

  /** Queues a poll for the next batch. Completes when there is room for more, and never fails. */
  public Uni<Void> accept(ConsumerRecords<String, byte[]> poll) {
    return Uni.createFrom()
        .deferred(() -> owner.receive(positions.admit(poll, pollingThread::seek)))
        .runSubscriptionOn(thread);
  }

  /** Blocks the polling thread until the partitions are claimed, or are left to other replicas. */
  @Override
  public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    if (stopped.isDone()) {
      return;
    }
    Set<Integer> numbers = numbers(partitions);
    Map<TopicPartition, Long> earliest = askKafka(() -> consumer.beginningOffsets(partitions));
    Map<TopicPartition, Long> ends = askKafka(() -> consumer.endOffsets(partitions));
    groupOffsets.lastCommits.noteFromKafka(
        askKafka(() -> consumer.committed(Set.copyOf(partitions))));
    var claimed = onOwner(() -> owner.assign(numbers));
    CompletableFuture.anyOf(claimed, stopped, withdrawn).join();
    if (stopped.isDone() || withdrawn.isDone()) {
      return;
    }
    held.addAll(numbers);
    for (TopicPartition partition : partitions) {
      long stored =
          claimed
              .join()
              .getOrDefault(partition.partition(), Map.of())
              .getOrDefault(partition.topic(), 0L);
      long start =
          lost.resumeAt(
              partition,
              stored,
              earliest.getOrDefault(partition, 0L),
              ends.getOrDefault(partition, Long.MAX_VALUE));
      positions.startAt(partition, start, System.currentTimeMillis());
      consumer.seek(partition, start);
    }
    joined = true;
  }

  @Override
  public void onPartitionsRevoked(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    partitions.forEach(positions::forget);
    handOver(numbers(partitions));
    groupOffsets.saveBeforeLeaving(consumer, partitions);
  }

  @Override
  public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    joined = false;
    partitions.forEach(positions::forget);
    release(numbers(partitions));
  }

  @Override
  public void onWithdrawal() {
    joined = false;
    withdrawn.complete(null);
  }

  @Override
  public void onReturn() {
    withdrawn = new CompletableFuture<>();
  }

  String name() {
    return name;
  }

  /** Why this host cannot work right now, if it cannot. */
  Optional<String> notReadyReason() {
    if (!joined) {
      return Optional.of("waiting for Kafka to assign partitions");
    }
    return thread.isRetryingAnOutage() ? Optional.of("waiting for PostgreSQL") : Optional.empty();
  }

  CompletableFuture<Void> purge(Instant now) {
    return onOwner(() -> owner.purge(now));
  }

  /** Hands everything over while the producer is still open. Blocks for a bounded time. */
  void stop() {
    handOver(Set.copyOf(held));
    kill();
  }

  void kill() {
    stopped.complete(null);
    thread.stop();
  }

  /** Retries, because an exception here would leave the partitions assigned but never claimed. */
  private <T> Map<TopicPartition, T> askKafka(Supplier<Map<TopicPartition, T>> question) {
    while (!stopped.isDone()) {
      try {
        return question.get();
      } catch (TimeoutException e) {
        joined = false;
        LOG.warnf("The %s cannot reach Kafka, and keeps trying: %s", name, e);
      }
    }
    return Map.of();
  }

  private void handOver(Set<Integer> partitions) {
    if (!partitions.isEmpty()) {
      await(() -> owner.quiesce(partitions), handOverTimeout);
      await(() -> owner.drain(partitions), DRAIN_TIMEOUT);
      release(partitions);
    }
  }

  private void release(Set<Integer> partitions) {
    held.removeAll(partitions);
    await(() -> owner.release(partitions), DRAIN_TIMEOUT);
  }

  /** Waits for a limited time. That is safe, because the next owner's epoch fences this one. */
  private void await(Supplier<Uni<Void>> step, Duration timeout) {
    CompletableFuture.anyOf(onOwner(step), stopped)
        .orTimeout(
            (withdrawn.isDone() ? WITHDRAWAL_TIMEOUT : timeout).toMillis(), TimeUnit.MILLISECONDS)
        .exceptionally(
            cause -> {
              LOG.warnf("The %s hands its partitions over unsettled: %s", name, cause);
              return null;
            })
        .join();
  }

  private <T> CompletableFuture<T> onOwner(Supplier<Uni<T>> step) {
    return Uni.createFrom()
        .deferred(step::get)
        .runSubscriptionOn(thread)
        .subscribeAsCompletionStage();
  }

  private static Set<Integer> numbers(Collection<TopicPartition> partitions) {
    return partitions.stream().map(TopicPartition::partition).collect(Collectors.toSet());
  }
}
