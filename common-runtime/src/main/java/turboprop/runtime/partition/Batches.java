package turboprop.runtime.partition;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jboss.logging.Logger;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.telemetry.ExecutionLog;

/** Sees one batch through: decide, flush blobs, commit, and only then publish and act. */
final class Batches<S, E, F> {
  private static final Logger LOG = Logger.getLogger(Batches.class);
  private static final int IDLE_STATES = 10_000;

  private final Machine<S, E, F> machine;
  private final Shell<S, E, F> shell;
  private final PartitionStore store;
  private final LastCommits lastCommits;
  private final Duration tombstoneLife;
  private final OwnerMetrics metrics;
  private final Decider<S, E, F> decider;
  final States<S> states = new States<>(IDLE_STATES);

  Batches(
      Machine<S, E, F> machine,
      Shell<S, E, F> shell,
      PartitionStore store,
      Surroundings surroundings,
      LastCommits lastCommits,
      OwnerThread thread,
      OwnerMetrics metrics) {
    this.machine = machine;
    this.shell = shell;
    this.store = store;
    this.tombstoneLife = surroundings.tombstoneLife();
    this.metrics = metrics;
    this.lastCommits = lastCommits;
    var io = new EntityIo<>(machine, shell, store, surroundings, thread, metrics);
    decider =
        new Decider<>(machine, shell, io, new ContentNames(surroundings.blobs().root()), metrics);
  }

  /** Answers with the partitions that have to be claimed again. */
  Uni<Set<Integer>> run(List<Slice<S, E, F>> slices, Instant now) {
    long started = System.nanoTime();
    List<Work<S, E, F>> batch = slices.stream().flatMap(slice -> slice.work().stream()).toList();
    for (Work<S, E, F> work : batch) {
      if (!work.deferred && !work.settled) {
        work.resident = states.checkOut(work.entity);
      }
    }
    Set<Integer> fenced = new HashSet<>();
    List<Slice<S, E, F>> uncommitted = new ArrayList<>(slices);
    return decider
        .decide(slices, batch, now)
        .chain(() -> persist(slices, now, fenced))
        .invoke(uncommitted::removeAll)
        .invoke(committed -> committed.forEach(slice -> advance(slice, now)))
        .invoke(() -> metrics.batches.record(Duration.ofNanos(System.nanoTime() - started)))
        .eventually(() -> uncommitted.forEach(Slice::cancel))
        .replaceWith(fenced);
  }

  /** Reads these deferred records back. One whose row is gone is dropped. */
  Uni<Void> load(int partition, List<Pending<E>> unloaded) {
    return store
        .deferred(partition, unloaded.stream().map(p -> requireNonNull(p.deferredAs)).toList())
        .invoke(
            records -> {
              for (Pending<E> pending : unloaded) {
                pending.record = records.get(pending.deferredAs);
                if (pending.record == null) {
                  pending.input = new Input.Dropped<>("Its row is gone");
                }
              }
            })
        .replaceWithVoid();
  }

  private Uni<List<Slice<S, E, F>>> persist(
      List<Slice<S, E, F>> slices, Instant now, Set<Integer> fenced) {
    return setAside(slices)
        .chain(() -> commit(slices, now.plus(tombstoneLife).toEpochMilli(), fenced))
        .onFailure(Refused.class)
        .recoverWithUni(refusal -> isolate(slices, refusal, now, fenced));
  }

  /** The inputs of a refused batch are taken again one by one, until the culprit stands alone. */
  private Uni<List<Slice<S, E, F>>> isolate(
      List<Slice<S, E, F>> slices, Throwable refusal, Instant now, Set<Integer> fenced) {
    List<Slice.Step<S, E, F>> steps = slices.stream().flatMap(s -> s.steps.stream()).toList();
    if (steps.size() > 1) {
      slices.forEach(slice -> slice.tenure.suspects = slice.steps.size());
      return Uni.createFrom().item(List.of());
    }
    Work<S, E, F> work = steps.isEmpty() ? null : steps.get(0).work();
    if (work == null
        || work.deferred
        || work.decision == null
        || work.inputs.get(0).input instanceof Input.Dropped) {
      return Uni.createFrom().failure(refusal);
    }
    if (work.inputs.size() == 1) {
      decider.blame(work, work.inputs.get(0), refusal);
    }
    if (steps.get(0).origin() == Slice.Origin.SETTLED) {
      work.tenure.suspects = work.inputs.size();
      work.tenure.deferrals.retry(work.tenure.deferrals.settled.remove());
      return Uni.createFrom().item(List.of());
    }
    return decider.decideAgain(List.of(work), now).chain(() -> persist(slices, now, fenced));
  }

  /**
   * Commits the slices whose epoch holds and answers with them. The rest go into {@code fenced}.
   */
  private Uni<List<Slice<S, E, F>>> commit(
      List<Slice<S, E, F>> slices, long tombstoneExpiry, Set<Integer> fenced) {
    if (slices.isEmpty()) {
      return Uni.createFrom().item(slices);
    }
    return store
        .commit(new Commit<>(slices, machine, tombstoneExpiry))
        .chain(
            answer -> {
              Set<Integer> stale = answer.stale();
              if (stale.isEmpty()) {
                return Uni.createFrom().item(slices);
              }
              fenced.addAll(stale);
              for (Slice<S, E, F> slice : slices) {
                if (answer.wasRepeated() && stale.contains(slice.tenure.partition)) {
                  slice.perhapsCommitted();
                }
              }
              return commit(without(stale, slices), tombstoneExpiry, fenced);
            });
  }

  private List<Slice<S, E, F>> without(Set<Integer> partitions, List<Slice<S, E, F>> slices) {
    return slices.stream().filter(slice -> !partitions.contains(slice.tenure.partition)).toList();
  }

  private Uni<Void> setAside(List<Slice<S, E, F>> slices) {
    List<Slice.SetAside> records = slices.stream().flatMap(s -> s.setAside().stream()).toList();
    if (records.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    Slice.SetAside first = records.get(0);
    LOG.warnf(
        "Setting %d records aside, the first from %s: %s",
        records.size(), first.record().topic(), first.cause());
    metrics.setAside.increment(records.size());
    return Multi.createFrom()
        .iterable(records)
        .onItem()
        .transformToUniAndConcatenate(store::setAside)
        .onItem()
        .ignoreAsUni();
  }

  private void advance(Slice<S, E, F> slice, Instant now) {
    Tenure<S, E, F> tenure = slice.tenure;
    Map<String, Long> furthest = new HashMap<>(slice.offsets());
    tenure.lost().offsets().forEach((topic, offset) -> furthest.merge(topic, offset, Math::max));
    lastCommits.note(
        tenure.partition, new LastCommit(tenure.nextSerial(), now.toEpochMilli(), furthest));
    slice.committed();
    tenure.forgetLossIfOver();
    for (Work<S, E, F> work : slice.decided()) {
      metrics.inputs.increment(work.inputs.size());
      if (work.resident != null) {
        S state = work.resident.state();
        states.checkIn(
            work.entity,
            new States.Resident<>(slice.tenure.partition, state, machine.standing(state)));
      }
      if (work.decision != null) {
        work.decision.effects().forEach(effect -> perform(effect, work));
      }
    }
  }

  private void perform(F effect, Work<S, E, F> work) {
    try {
      shell.perform(effect, work.tenure.mailboxOf(work.entity));
    } catch (RuntimeException e) {
      ExecutionLog.about(
          work.entity, () -> LOG.errorf(e, "Cannot start an effect of %s", work.entity));
      metrics.faults.increment();
    }
  }
}
