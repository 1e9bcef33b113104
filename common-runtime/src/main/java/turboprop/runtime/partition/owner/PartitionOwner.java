package turboprop.runtime.partition.owner;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.consumer.ConsumerOffsets;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.LastCommits;
import turboprop.runtime.partition.store.PartitionStore;
import turboprop.runtime.thread.OwnerThread;

/**
 * Runs this replica's partitions, one <em>turn</em> at a time. A turn is either a batch of all
 * pending inputs, or a control task such as a change of ownership. Inputs that arrive during a turn
 * wait for the next, so batches grow with the load.
 *
 * <p>Every method must be called on the owner's thread.
 */
public final class PartitionOwner<S, E, F> {
  private static final Logger LOG = Logger.getLogger(PartitionOwner.class);
  private static final int BATCH_INPUTS = 1024;
  private static final int LEAST_INPUTS_PER_PARTITION = 64;
  private static final long INBOX_BYTES = 16L << 20;
  private static final int DEFERRED_ENTITIES = 10_000;
  private static final long OUTBOX_BYTES = 32L << 20;
  private static final int PURGED_AT_ONCE = 1000;
  private static final Duration PURGE_INTERVAL = Duration.ofMinutes(10);
  private static final Duration TIDY_AFTER = Duration.ofSeconds(1);
  private static final Duration EPOCH_CHECK_INTERVAL = Duration.ofSeconds(5);
  private static final Duration RECLAIM_AFTER = Duration.ofSeconds(1);

  private record ConditionWaiter(BooleanSupplier condition, CompletableFuture<Void> met) {}

  private final String name;
  private final MachineShell<S, E, F> shell;
  private final PartitionStore store;
  private final Supplier<PartitionOutbox> newOutbox;
  private final OwnerThread thread;
  private final OwnerMetrics metrics;
  private final BatchRunner<S, E, F> batches;

  private final ConsumerOffsets offsets;
  private final LastCommits lastCommits;

  /** The partitions that Kafka has assigned. Each also has a lease, unless it was just fenced. */
  private final Map<Integer, PartitionInbox> assigned = new HashMap<>();

  private final NavigableMap<Integer, PartitionLease<S, E, F>> leases = new TreeMap<>();
  private final Deque<Supplier<Uni<Void>>> controlTasks = new ArrayDeque<>();
  private final List<ConditionWaiter> waiters = new ArrayList<>();
  private boolean turning;
  private long lastBatchMillis;
  private long alarmMillis = Long.MAX_VALUE;
  private @Nullable Future<?> alarm;

  public PartitionOwner(
      String name,
      Machine<S, E, F> machine,
      MachineShell<S, E, F> shell,
      PartitionStore store,
      OwnerContext context,
      OwnerThread thread,
      ConsumerOffsets offsets,
      LastCommits lastCommits) {
    this.name = name;
    this.offsets = offsets;
    this.lastCommits = lastCommits;
    this.shell = shell;
    this.store = store;
    newOutbox = () -> new PartitionOutbox(context.newSender(), thread, this::startNextTurn);
    this.thread = thread;
    metrics = new OwnerMetrics(context.meters(), name, shell.stalls());
    batches = new BatchRunner<>(machine, shell, store, context, lastCommits, thread, metrics);
    thread.after(PURGE_INTERVAL, this::purgeRegularly);
    thread.after(EPOCH_CHECK_INTERVAL, this::checkEpochsRegularly);
  }

  /** Claims the partitions, and returns the offsets to read from, by partition and topic. */
  public Uni<Map<Integer, Map<String, Long>>> assign(Set<Integer> partitions) {
    return inTurn(
        () ->
            Multi.createFrom()
                .iterable(partitions)
                .onItem()
                .transformToUniAndConcatenate(partition -> claim(partition, new PartitionInbox()))
                .collect()
                .asMap(lease -> lease.partition, PartitionLease::offsets));
  }

  /** Queues the records, and completes when there is room for more. */
  public Uni<Void> receive(List<ConsumerRecord<String, byte[]>> records) {
    for (ConsumerRecord<String, byte[]> record : records) {
      PartitionInbox inbox = assigned.get(record.partition());
      if (inbox != null) {
        inbox.add(record);
      }
    }
    return when(this::hasRoom);
  }

  private boolean hasRoom() {
    return assigned.values().stream().mapToLong(PartitionInbox::bytes).sum() < INBOX_BYTES
        && leases.values().stream().mapToInt(t -> t.deferrals.size()).sum() < DEFERRED_ENTITIES;
  }

  /** Stops taking records and timers for these partitions, and waits for their effects to end. */
  public Uni<Void> quiesce(Set<Integer> partitions) {
    leasesOf(partitions).forEach(PartitionLease::startLeaving);
    return runInTurn(() -> {}).chain(() -> shell.quiesce(partitions));
  }

  /** Completes when the next owner would find nothing left to send. */
  public Uni<Void> drain(Set<Integer> partitions) {
    return when(
        () -> !turning && leasesOf(partitions).stream().allMatch(PartitionLease::isDrained));
  }

  public Uni<Void> release(Set<Integer> partitions) {
    return runInTurn(
        () -> {
          assigned.keySet().removeAll(partitions);
          leasesOf(partitions).forEach(this::end);
        });
  }

  /** Deletes the tombstones that had expired by then. */
  public Uni<Void> purge(Instant now) {
    return inTurn(
            () ->
                store
                    .purge(leases.keySet(), now.toEpochMilli(), PURGED_AT_ONCE)
                    .invoke(entities -> entities.forEach(batches.states::forget)))
        .chain(gone -> gone.size() < PURGED_AT_ONCE ? Uni.createFrom().voidItem() : purge(now));
  }

  private void purgeRegularly() {
    purge(Instant.now())
        .eventually(() -> thread.after(PURGE_INTERVAL, this::purgeRegularly))
        .subscribe()
        .with(purged -> {}, cause -> LOG.error("Cannot purge tombstones", cause));
  }

  /**
   * Compares the leases with PostgreSQL. An idle owner makes no commit, so it would otherwise never
   * learn that a former owner has claimed its partition again, or that PostgreSQL has lost its last
   * commits.
   */
  private void checkEpochsRegularly() {
    Map<PartitionLease<S, E, F>, Long> serials = new HashMap<>();
    leases.values().forEach(lease -> serials.put(lease, lease.nextSerial() - 1));
    store
        .versions()
        .map(
            stored ->
                serials.entrySet().stream()
                    .filter(held -> !held.getKey().matches(stored, held.getValue()))
                    .map(Map.Entry::getKey))
        .chain(
            stale -> runInTurn(() -> stale.filter(leases::containsValue).forEach(this::onFenced)))
        .eventually(() -> thread.after(EPOCH_CHECK_INTERVAL, this::checkEpochsRegularly))
        .subscribe()
        .with(checked -> {}, cause -> LOG.error("Cannot check the epochs", cause));
  }

  private Uni<PartitionLease<S, E, F>> claim(int partition, PartitionInbox inbox) {
    return store
        .claim(partition, lastCommits.of(partition))
        .invoke(claim -> onClaimed(claim, inbox))
        .invoke(() -> leasesOf(Set.of(partition)).forEach(this::end))
        .map(
            claim ->
                new PartitionLease<S, E, F>(
                    claim, inbox, newOutbox.get(), shell, thread, this::startNextTurn))
        .invoke(lease -> leases.put(partition, lease))
        .invoke(() -> assigned.put(partition, inbox));
  }

  private void onClaimed(PartitionStore.ClaimedPartition claim, PartitionInbox inbox) {
    if (claim.lost().any()) {
      LOG.errorf(
          "PostgreSQL has lost the %s's last commits to partition %d. The executions that they were"
              + " about fail with StateLost; see docs/operating/disasters.md",
          name, claim.partition());
      metrics.lostCommits.increment();
      inbox.clear();
      offsets.readAgain(claim.partition(), claim.offsets());
    }
  }

  private void end(PartitionLease<S, E, F> lease) {
    lease.close();
    leases.remove(lease.partition);
    batches.states.forgetPartition(lease.partition);
    shell.released(Set.of(lease.partition));
  }

  /** Drops a partition's memory. It is claimed and loaded again if Kafka still assigns it here. */
  private void startOver(PartitionLease<S, E, F> lease) {
    end(lease);
    if (!lease.isLeaving()) {
      thread.after(RECLAIM_AFTER, () -> reclaim(lease.partition, lease.inbox));
    }
  }

  /** Asks Kafka first, because a replica that is cut off from Kafka would fence the real owner. */
  private void reclaim(int partition, PartitionInbox inbox) {
    if (assigned.get(partition) != inbox) {
      return;
    }
    offsets
        .owns(partition)
        .emitOn(thread)
        .subscribe()
        .with(
            confirmed -> {
              if (confirmed) {
                claimAgain(partition, inbox);
              } else {
                thread.after(RECLAIM_AFTER, () -> reclaim(partition, inbox));
              }
            });
  }

  private void claimAgain(int partition, PartitionInbox inbox) {
    inTurn(
            () ->
                assigned.get(partition) == inbox
                    ? claim(partition, inbox).replaceWithVoid()
                    : Uni.createFrom().voidItem())
        .subscribe()
        .with(done -> {}, cause -> LOG.errorf(cause, "Cannot reclaim partition %d", partition));
  }

  /** Starts the next turn if none is running. Call it whenever there may be something to do. */
  private void startNextTurn() {
    if (!turning) {
      Uni<Void> turn = controlTasks.isEmpty() ? nextBatch() : controlTasks.remove().get();
      if (turn != null) {
        turning = true;
        turn.emitOn(thread).subscribe().with(done -> endTurn(), this::onBrokenTurn);
      }
    }
    metrics.partitions.set(leases.size());
    metrics.unacknowledgedBytes.set(unacknowledgedBytes());
    metrics.outboxWaitingSinceMillis.set(outboxWaitingSinceMillis());
    wakeWaiters();
  }

  private void endTurn() {
    turning = false;
    startNextTurn();
  }

  private void onBrokenTurn(Throwable cause) {
    LOG.errorf(cause, "The %s lost track of a batch, and reloads its partitions", name);
    List.copyOf(leases.values()).forEach(this::startOver);
    endTurn();
  }

  private @Nullable Uni<Void> nextBatch() {
    if (leases.isEmpty() || unacknowledgedBytes() > OUTBOX_BYTES) {
      return null;
    }
    Instant now = Instant.now();
    long nowMillis = now.toEpochMilli();
    boolean quiet = nowMillis >= lastBatchMillis + TIDY_AFTER.toMillis();
    int limit = Math.max(LEAST_INPUTS_PER_PARTITION, BATCH_INPUTS / leases.size());
    List<PartitionBatch<S, E, F>> parts = new ArrayList<>();
    for (PartitionLease<S, E, F> lease : leases.values()) {
      lease.deferrals.sort(batches.states);
      List<PendingInput<E>> unloaded = lease.toLoad(limit);
      if (!unloaded.isEmpty()) {
        return batches.load(lease.partition, unloaded);
      }
      if (lease.inputsToIsolate > 0 && lease.hasInputs(nowMillis)) {
        parts = List.of(PartitionBatch.take(lease, shell, nowMillis, 1));
        parts.get(0).keepFirst(1);
        break;
      }
      boolean tidy = lease.outbox.hasRowsToDelete() && (quiet || lease.isLeaving());
      if (tidy || lease.hasInputs(nowMillis)) {
        parts.add(PartitionBatch.take(lease, shell, nowMillis, limit));
      }
    }
    if (parts.isEmpty()) {
      setAlarm(nowMillis);
      return null;
    }
    lastBatchMillis = nowMillis;
    return run(parts, now);
  }

  private Uni<Void> run(List<PartitionBatch<S, E, F>> parts, Instant now) {
    return Uni.createFrom()
        .deferred(() -> batches.run(parts, now))
        .invoke(fenced -> leasesOf(fenced).forEach(this::onFenced))
        .replaceWithVoid();
  }

  private void onFenced(PartitionLease<S, E, F> lease) {
    LOG.warnf("The %s has to claim partition %d again", name, lease.partition);
    metrics.fenced.increment();
    startOver(lease);
  }

  /** Schedules a wake-up for the next timer. An early one is harmless, so it is never postponed. */
  private void setAlarm(long nowMillis) {
    long next = Long.MAX_VALUE;
    for (PartitionLease<S, E, F> lease : leases.values()) {
      if (!lease.isLeaving()) {
        next = Math.min(next, lease.timers.nextDueMillis());
      }
      if (lease.outbox.hasRowsToDelete()) {
        next = Math.min(next, lastBatchMillis + TIDY_AFTER.toMillis());
      }
    }
    if (next < alarmMillis) {
      if (alarm != null) {
        alarm.cancel(false);
      }
      alarmMillis = next;
      alarm = thread.schedule(Duration.ofMillis(next - nowMillis), this::onAlarm);
    }
  }

  private void onAlarm() {
    alarmMillis = Long.MAX_VALUE;
    startNextTurn();
  }

  /** Runs between batches. It runs even if the caller has stopped waiting for it. */
  private <T> Uni<T> inTurn(Supplier<Uni<T>> task) {
    CompletableFuture<T> result = new CompletableFuture<>();
    controlTasks.add(
        () ->
            Uni.createFrom()
                .deferred(task::get)
                .invoke(result::complete)
                .onFailure()
                .invoke(result::completeExceptionally)
                .replaceWithVoid());
    startNextTurn();
    return Uni.createFrom().completionStage(result);
  }

  private Uni<Void> runInTurn(Runnable task) {
    return inTurn(() -> Uni.createFrom().voidItem().invoke(task));
  }

  private Uni<Void> when(BooleanSupplier condition) {
    ConditionWaiter waiter = new ConditionWaiter(condition, new CompletableFuture<>());
    waiters.add(waiter);
    startNextTurn();
    return Uni.createFrom().completionStage(waiter.met());
  }

  private void wakeWaiters() {
    if (!waiters.isEmpty()) {
      List<ConditionWaiter> met =
          waiters.stream().filter(w -> w.condition().getAsBoolean()).toList();
      waiters.removeAll(met);
      met.forEach(waiter -> waiter.met().complete(null));
    }
  }

  private long unacknowledgedBytes() {
    return leases.values().stream().mapToLong(lease -> lease.outbox.unacknowledgedBytes()).sum();
  }

  private long outboxWaitingSinceMillis() {
    long since = Long.MAX_VALUE;
    for (PartitionLease<S, E, F> lease : leases.values()) {
      since = Math.min(since, lease.outbox.waitingSinceMillis());
    }
    return since;
  }

  private List<PartitionLease<S, E, F>> leasesOf(Set<Integer> partitions) {
    return leases.values().stream().filter(t -> partitions.contains(t.partition)).toList();
  }
}
