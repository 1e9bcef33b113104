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
import org.jboss.logging.Logger;
import turboprop.runtime.consumer.ConsumerOffsets;
import turboprop.runtime.consumer.PollingThread;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.owner.OwnerContext;
import turboprop.runtime.partition.owner.PartitionOwner;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.LastCommits;
import turboprop.runtime.partition.store.PartitionStore;
import turboprop.runtime.thread.OwnerThread;
import turboprop.runtime.topic.ConsumerGroups;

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
  private final Duration handOverTimeout;
  private final LastCommits lastCommits = new LastCommits();
  private final ConsumerOffsets offsets;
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
    handOverTimeout = context.handOverTimeout();
    thread = new OwnerThread(name);
    offsets = new ConsumerOffsets(thread, pollingThread, context.meters(), lastCommits::toKafka);
    PartitionStore store = new PartitionStore(pool, schema, thread, context.meters());
    owner =
        new PartitionOwner<>(name, machine, shell, store, context, thread, offsets, lastCommits);
  }

  /** Queues a poll for the next batch. Completes when there is room for more, and never fails. */
  public Uni<Void> accept(ConsumerRecords<String, byte[]> poll) {
    return Uni.createFrom()
        .deferred(() -> owner.receive(offsets.admit(poll)))
        .runSubscriptionOn(thread);
  }

  /** Blocks the polling thread until the partitions are claimed, or are left to other replicas. */
  @Override
  public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    if (stopped.isDone()) {
      return;
    }
    Set<Integer> numbers = numbers(partitions);
    var logs = offsets.describe(consumer, partitions, () -> joined = false);
    lastCommits.noteFromKafka(logs.saved());
    var claimed = onOwner(() -> owner.assign(numbers));
    CompletableFuture.anyOf(claimed, stopped, withdrawn).join();
    if (stopped.isDone() || withdrawn.isDone()) {
      return;
    }
    held.addAll(numbers);
    for (TopicPartition partition : partitions) {
      Map<String, Long> stored = claimed.join().getOrDefault(partition.partition(), Map.of());
      offsets.resume(consumer, partition, stored.getOrDefault(partition.topic(), 0L), logs);
    }
    joined = true;
  }

  @Override
  public void onPartitionsRevoked(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    offsets.forget(partitions);
    handOver(numbers(partitions));
    offsets.saveBeforeLeaving(consumer, partitions);
  }

  @Override
  public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
    joined = false;
    offsets.forget(partitions);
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
