package turboprop.runtime.partition;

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
import turboprop.runtime.machine.Machine;
import turboprop.runtime.topic.Publisher;

/**
 * Owns partitions, one turn at a time. A turn is either a batch of all that is pending, or a change
 * of ownership. What arrives during a turn waits for the next, so batches grow with the load.
 *
 * <p>Every method must be called on the owner's thread.
 */
final class Owner<S, E, F> {
  private static final Logger LOG = Logger.getLogger(Owner.class);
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

  private record Waiter(BooleanSupplier condition, CompletableFuture<Void> met) {}

  private final String name;
  private final Shell<S, E, F> shell;
  private final PartitionStore store;
  private final Publisher publisher;
  private final OwnerThread thread;
  private final OwnerMetrics metrics;
  private final Batches<S, E, F> batches;

  private final GroupOffsets groupOffsets;

  /** What Kafka has assigned. A partition has a tenure too, unless it was just fenced. */
  private final Map<Integer, Inbox> assigned = new HashMap<>();

  private final NavigableMap<Integer, Tenure<S, E, F>> tenures = new TreeMap<>();
  private final Deque<Supplier<Uni<Void>>> chores = new ArrayDeque<>();
  private final List<Waiter> waiters = new ArrayList<>();
  private boolean turning;
  private long lastBatchMillis;
  private long alarmMillis = Long.MAX_VALUE;
  private @Nullable Future<?> alarm;

  Owner(
      String name,
      Machine<S, E, F> machine,
      Shell<S, E, F> shell,
      PartitionStore store,
      Surroundings surroundings,
      OwnerThread thread,
      GroupOffsets groupOffsets) {
    this.name = name;
    this.groupOffsets = groupOffsets;
    this.shell = shell;
    this.store = store;
    this.publisher = surroundings.publisher();
    this.thread = thread;
    metrics = new OwnerMetrics(surroundings.meters(), name, shell.stalls());
    batches =
        new Batches<>(
            machine, shell, store, surroundings, groupOffsets.lastCommits, thread, metrics);
    thread.after(PURGE_INTERVAL, this::purgeRegularly);
    thread.after(EPOCH_CHECK_INTERVAL, this::checkEpochsRegularly);
  }

  /** Answers with the offsets to read from, by partition and topic. */
  Uni<Map<Integer, Map<String, Long>>> assign(Set<Integer> partitions) {
    return inTurn(
        () ->
            Multi.createFrom()
                .iterable(partitions)
                .onItem()
                .transformToUniAndConcatenate(partition -> claim(partition, new Inbox()))
                .collect()
                .asMap(tenure -> tenure.partition, Tenure::offsets));
  }

  /** Completes when there is room for more. */
  Uni<Void> receive(List<ConsumerRecord<String, byte[]>> records) {
    for (ConsumerRecord<String, byte[]> record : records) {
      Inbox inbox = assigned.get(record.partition());
      if (inbox != null) {
        inbox.add(record);
      }
    }
    return when(this::hasRoom);
  }

  private boolean hasRoom() {
    return assigned.values().stream().mapToLong(Inbox::bytes).sum() < INBOX_BYTES
        && tenures.values().stream().mapToInt(t -> t.deferrals.size()).sum() < DEFERRED_ENTITIES;
  }

  /** Takes nothing new from these partitions, and completes when their effects have settled. */
  Uni<Void> quiesce(Set<Integer> partitions) {
    tenuresOf(partitions).forEach(Tenure::startLeaving);
    return inTurn(() -> Uni.createFrom().voidItem()).chain(() -> shell.quiesce(partitions));
  }

  /** Completes when the next owner would find nothing left to send. */
  Uni<Void> drain(Set<Integer> partitions) {
    return when(() -> !turning && tenuresOf(partitions).stream().allMatch(Tenure::isDrained));
  }

  Uni<Void> release(Set<Integer> partitions) {
    return inTurn(
        () -> {
          assigned.keySet().removeAll(partitions);
          tenuresOf(partitions).forEach(this::end);
          return Uni.createFrom().voidItem();
        });
  }

  /** Deletes the tombstones that had expired by then. */
  Uni<Void> purge(Instant now) {
    return inTurn(
            () ->
                store
                    .purge(tenures.keySet(), now.toEpochMilli(), PURGED_AT_ONCE)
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
   * An owner with nothing to commit would never learn that a stale one has claimed its partition,
   * and the timers and records that the other left there would wait for ever. Nor would it learn
   * that the database has lost its last commits.
   */
  private void checkEpochsRegularly() {
    Map<Tenure<S, E, F>, Long> serials = new HashMap<>();
    tenures.values().forEach(tenure -> serials.put(tenure, tenure.nextSerial() - 1));
    store
        .versions()
        .map(
            stored ->
                serials.entrySet().stream()
                    .filter(held -> !held.getKey().matches(stored, held.getValue()))
                    .map(Map.Entry::getKey))
        .chain(
            stale ->
                inTurn(
                    () -> {
                      stale.filter(tenures::containsValue).forEach(this::onFenced);
                      return Uni.createFrom().voidItem();
                    }))
        .eventually(() -> thread.after(EPOCH_CHECK_INTERVAL, this::checkEpochsRegularly))
        .subscribe()
        .with(checked -> {}, cause -> LOG.error("Cannot check the epochs", cause));
  }

  private Uni<Tenure<S, E, F>> claim(int partition, Inbox inbox) {
    return store
        .claim(partition, groupOffsets.lastCommits.of(partition))
        .invoke(claim -> onClaimed(claim, inbox))
        .invoke(() -> tenuresOf(Set.of(partition)).forEach(this::end))
        .map(claim -> new Tenure<S, E, F>(claim, inbox, newOutbox(), shell, thread, this::carryOn))
        .invoke(tenure -> tenures.put(partition, tenure))
        .invoke(() -> assigned.put(partition, inbox));
  }

  private void onClaimed(PartitionStore.Claim claim, Inbox inbox) {
    if (claim.lost().any()) {
      LOG.errorf(
          "PostgreSQL has lost the %s's last commits to partition %d. The executions that they were"
              + " about fail with StateLost; see docs/operating/disasters.md",
          name, claim.partition());
      metrics.lostCommits.increment();
      inbox.clear();
      groupOffsets.readAgain(claim.partition(), claim.offsets());
    }
  }

  private Outbox newOutbox() {
    return new Outbox(publisher, thread, this::carryOn);
  }

  private void end(Tenure<S, E, F> tenure) {
    tenure.close();
    tenures.remove(tenure.partition);
    batches.states.forgetPartition(tenure.partition);
    shell.released(Set.of(tenure.partition));
  }

  /** What is in memory can no longer be trusted. If Kafka still says it is ours, load it afresh. */
  private void startOver(Tenure<S, E, F> tenure) {
    end(tenure);
    if (!tenure.isLeaving()) {
      thread.after(RECLAIM_AFTER, () -> reclaim(tenure.partition, tenure.inbox));
    }
  }

  /** One that is cut off from Kafka still thinks it is the owner, and would fence the real one. */
  private void reclaim(int partition, Inbox inbox) {
    if (assigned.get(partition) != inbox) {
      return;
    }
    groupOffsets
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

  private void claimAgain(int partition, Inbox inbox) {
    inTurn(
            () ->
                assigned.get(partition) == inbox
                    ? claim(partition, inbox).replaceWithVoid()
                    : Uni.createFrom().voidItem())
        .subscribe()
        .with(done -> {}, cause -> LOG.errorf(cause, "Cannot reclaim partition %d", partition));
  }

  /** Starts the next turn if none is running. Call it whenever there may be something to do. */
  private void carryOn() {
    if (!turning) {
      Uni<Void> turn = chores.isEmpty() ? nextBatch() : chores.remove().get();
      if (turn != null) {
        turning = true;
        turn.emitOn(thread).subscribe().with(done -> endTurn(), this::onBrokenTurn);
      }
    }
    metrics.partitions.set(tenures.size());
    metrics.unacknowledgedBytes.set(unacknowledgedBytes());
    metrics.outboxWaitingSinceMillis.set(outboxWaitingSinceMillis());
    wakeWaiters();
  }

  private void endTurn() {
    turning = false;
    carryOn();
  }

  private void onBrokenTurn(Throwable cause) {
    LOG.errorf(cause, "The %s lost track of a batch, and reloads its partitions", name);
    List.copyOf(tenures.values()).forEach(this::startOver);
    endTurn();
  }

  private @Nullable Uni<Void> nextBatch() {
    if (tenures.isEmpty() || unacknowledgedBytes() > OUTBOX_BYTES) {
      return null;
    }
    Instant now = Instant.now();
    long nowMillis = now.toEpochMilli();
    boolean quiet = nowMillis >= lastBatchMillis + TIDY_AFTER.toMillis();
    int limit = Math.max(LEAST_INPUTS_PER_PARTITION, BATCH_INPUTS / tenures.size());
    List<Slice<S, E, F>> slices = new ArrayList<>();
    for (Tenure<S, E, F> tenure : tenures.values()) {
      tenure.deferrals.sort(batches.states);
      List<Pending<E>> unloaded = tenure.toLoad(limit);
      if (!unloaded.isEmpty()) {
        return batches.load(tenure.partition, unloaded);
      }
      if (tenure.suspects > 0 && tenure.hasInputs(nowMillis)) {
        slices = List.of(Slice.take(tenure, shell, nowMillis, 1));
        slices.get(0).keepFirst(1);
        break;
      }
      boolean tidy = tenure.outbox.hasRowsToDelete() && (quiet || tenure.isLeaving());
      if (tidy || tenure.hasInputs(nowMillis)) {
        slices.add(Slice.take(tenure, shell, nowMillis, limit));
      }
    }
    if (slices.isEmpty()) {
      setAlarm(nowMillis);
      return null;
    }
    lastBatchMillis = nowMillis;
    return run(slices, now);
  }

  private Uni<Void> run(List<Slice<S, E, F>> slices, Instant now) {
    return Uni.createFrom()
        .deferred(() -> batches.run(slices, now))
        .invoke(fenced -> tenuresOf(fenced).forEach(this::onFenced))
        .replaceWithVoid();
  }

  private void onFenced(Tenure<S, E, F> tenure) {
    LOG.warnf("The %s has to claim partition %d again", name, tenure.partition);
    metrics.fenced.increment();
    startOver(tenure);
  }

  /** An alarm that turns out to be early does no harm, so it is only ever made earlier. */
  private void setAlarm(long nowMillis) {
    long next = Long.MAX_VALUE;
    for (Tenure<S, E, F> tenure : tenures.values()) {
      if (!tenure.isLeaving()) {
        next = Math.min(next, tenure.timers.nextDueMillis());
      }
      if (tenure.outbox.hasRowsToDelete()) {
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
    carryOn();
  }

  /** Runs between batches. It runs even if the caller has stopped waiting for it. */
  private <T> Uni<T> inTurn(Supplier<Uni<T>> chore) {
    CompletableFuture<T> result = new CompletableFuture<>();
    chores.add(
        () ->
            Uni.createFrom()
                .deferred(chore::get)
                .invoke(result::complete)
                .onFailure()
                .invoke(result::completeExceptionally)
                .replaceWithVoid());
    carryOn();
    return Uni.createFrom().completionStage(result);
  }

  private Uni<Void> when(BooleanSupplier condition) {
    Waiter waiter = new Waiter(condition, new CompletableFuture<>());
    waiters.add(waiter);
    carryOn();
    return Uni.createFrom().completionStage(waiter.met());
  }

  private void wakeWaiters() {
    if (!waiters.isEmpty()) {
      List<Waiter> met = waiters.stream().filter(w -> w.condition().getAsBoolean()).toList();
      waiters.removeAll(met);
      met.forEach(waiter -> waiter.met().complete(null));
    }
  }

  private long unacknowledgedBytes() {
    long bytes = 0;
    for (Tenure<S, E, F> tenure : tenures.values()) {
      bytes += tenure.outbox.unacknowledgedBytes();
    }
    return bytes;
  }

  private long outboxWaitingSinceMillis() {
    long since = Long.MAX_VALUE;
    for (Tenure<S, E, F> tenure : tenures.values()) {
      since = Math.min(since, tenure.outbox.waitingSinceMillis());
    }
    return since;
  }

  private List<Tenure<S, E, F>> tenuresOf(Set<Integer> partitions) {
    return tenures.values().stream().filter(t -> partitions.contains(t.partition)).toList();
  }
}
