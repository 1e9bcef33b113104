package turboprop.runtime.partition.owner;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.LastCommit;
import turboprop.runtime.partition.store.LastCommits;
import turboprop.runtime.partition.store.PartitionStore;
import turboprop.runtime.partition.store.WriteRejected;
import turboprop.runtime.thread.OwnerThread;

/** Decides a batch, writes its blobs, commits it, and only then publishes and starts effects. */
final class BatchRunner<S, E, F> {
  private static final int IDLE_STATES = 10_000;

  private final Machine<S, E, F> machine;
  private final MachineShell<S, E, F> shell;
  private final PartitionStore store;
  private final LastCommits lastCommits;
  private final Duration tombstoneLife;
  private final OwnerMetrics metrics;
  private final BatchDecider<S, E, F> decider;
  final StateCache<S> states = new StateCache<>(IDLE_STATES);

  BatchRunner(
      Machine<S, E, F> machine,
      MachineShell<S, E, F> shell,
      PartitionStore store,
      OwnerContext context,
      LastCommits lastCommits,
      OwnerThread thread,
      OwnerMetrics metrics) {
    this.machine = machine;
    this.shell = shell;
    this.store = store;
    this.tombstoneLife = context.tombstoneLife();
    this.metrics = metrics;
    this.lastCommits = lastCommits;
    var io = new EntityIo<>(machine, shell, store, context, thread, metrics);
    decider =
        new BatchDecider<>(machine, shell, io, new ContentNames(context.blobs().root()), metrics);
  }

  /** Returns the partitions that were fenced, and have to be claimed again. */
  Uni<Set<Integer>> run(List<PartitionBatch<S, E, F>> parts, Instant now) {
    long started = System.nanoTime();
    List<EntityWork<S, E, F>> batch = parts.stream().flatMap(part -> part.work().stream()).toList();
    for (EntityWork<S, E, F> work : batch) {
      if (!work.deferred && !work.settled) {
        work.cached = states.checkOut(work.entity);
      }
    }
    Set<Integer> fenced = new HashSet<>();
    List<PartitionBatch<S, E, F>> uncommitted = new ArrayList<>(parts);
    return decider
        .decide(parts, batch, now)
        .chain(() -> persist(parts, now, fenced))
        .invoke(uncommitted::removeAll)
        .invoke(committed -> committed.forEach(part -> advance(part, now)))
        .invoke(() -> metrics.batches.record(Duration.ofNanos(System.nanoTime() - started)))
        .eventually(() -> uncommitted.forEach(PartitionBatch::cancel))
        .replaceWith(fenced);
  }

  /** Loads these records from the table {@code deferred}. An input whose row is gone is dropped. */
  Uni<Void> load(int partition, List<PendingInput<E>> unloaded) {
    return store
        .deferred(partition, unloaded.stream().map(p -> requireNonNull(p.deferredAs)).toList())
        .invoke(
            records -> {
              for (PendingInput<E> pending : unloaded) {
                pending.record = records.get(pending.deferredAs);
                if (pending.record == null) {
                  pending.input = new MachineInput.Dropped<>("Its row is gone");
                }
              }
            })
        .replaceWithVoid();
  }

  private Uni<List<PartitionBatch<S, E, F>>> persist(
      List<PartitionBatch<S, E, F>> parts, Instant now, Set<Integer> fenced) {
    return store
        .setAside(parts.stream().flatMap(part -> part.setAside().stream()).toList())
        .chain(() -> commit(parts, now.plus(tombstoneLife).toEpochMilli(), fenced))
        .onFailure(WriteRejected.class)
        .recoverWithUni(refusal -> isolate(parts, refusal, now, fenced));
  }

  /** Finds the input that PostgreSQL rejects, by committing the batch's inputs one at a time. */
  private Uni<List<PartitionBatch<S, E, F>>> isolate(
      List<PartitionBatch<S, E, F>> parts, Throwable refusal, Instant now, Set<Integer> fenced) {
    List<PartitionBatch.TakenInput<S, E, F>> steps =
        parts.stream().flatMap(s -> s.steps.stream()).toList();
    if (steps.size() > 1) {
      parts.forEach(part -> part.lease.inputsToIsolate = part.steps.size());
      return Uni.createFrom().item(List.of());
    }
    EntityWork<S, E, F> work = steps.isEmpty() ? null : steps.get(0).work();
    if (work == null
        || work.deferred
        || work.decision == null
        || work.inputs.get(0).input instanceof MachineInput.Dropped) {
      return Uni.createFrom().failure(refusal);
    }
    if (work.inputs.size() == 1) {
      work.fail(work.inputs.get(0), refusal, metrics);
    }
    if (steps.get(0).queue() == PartitionBatch.InputQueue.SETTLED) {
      work.lease.inputsToIsolate = work.inputs.size();
      work.lease.deferrals.retry(work.lease.deferrals.settled.remove());
      return Uni.createFrom().item(List.of());
    }
    return decider.decideAgain(List.of(work), now).chain(() -> persist(parts, now, fenced));
  }

  /** Commits and returns the parts whose epoch is current. Adds the others to {@code fenced}. */
  private Uni<List<PartitionBatch<S, E, F>>> commit(
      List<PartitionBatch<S, E, F>> parts, long tombstoneExpiry, Set<Integer> fenced) {
    if (parts.isEmpty()) {
      return Uni.createFrom().item(parts);
    }
    var commit = new CommitArguments<>(parts, machine, tombstoneExpiry);
    return store
        .commit(commit.partitions(), commit.arguments(), commit.changesDeferred())
        .chain(
            answer -> {
              Set<Integer> stale = answer.stale();
              if (stale.isEmpty()) {
                return Uni.createFrom().item(parts);
              }
              fenced.addAll(stale);
              for (PartitionBatch<S, E, F> part : parts) {
                if (answer.wasRepeated() && stale.contains(part.lease.partition)) {
                  part.perhapsCommitted();
                }
              }
              var rest = parts.stream().filter(p -> !stale.contains(p.lease.partition)).toList();
              return commit(rest, tombstoneExpiry, fenced);
            });
  }

  private void advance(PartitionBatch<S, E, F> part, Instant now) {
    PartitionLease<S, E, F> lease = part.lease;
    Map<String, Long> furthest = new HashMap<>(part.offsets());
    lease.lost().offsets().forEach((topic, offset) -> furthest.merge(topic, offset, Math::max));
    lastCommits.note(
        lease.partition, new LastCommit(lease.nextSerial(), now.toEpochMilli(), furthest));
    part.committed();
    lease.forgetLossIfOver();
    for (EntityWork<S, E, F> work : part.decided()) {
      metrics.inputs.increment(work.inputs.size());
      if (work.cached != null) {
        S state = work.cached.state();
        states.checkIn(
            work.entity,
            new StateCache.CachedState<>(part.lease.partition, state, machine.activity(state)));
      }
      if (work.decision != null) {
        work.decision.effects().forEach(effect -> perform(effect, work));
      }
    }
  }

  private void perform(F effect, EntityWork<S, E, F> work) {
    try {
      shell.perform(effect, work.lease.sinkOf(work.entity));
    } catch (RuntimeException e) {
      metrics.reportFault(work.entity, "Cannot start an effect of %s", e);
    }
  }
}
