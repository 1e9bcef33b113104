package turboprop.runtime.partition.owner;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.PartitionTimers;
import turboprop.runtime.telemetry.Stalls;

/**
 * The entities of one partition that wait for slow I/O or for an upgrade, while the others carry
 * on. Their records are copied to the table {@code deferred}, so the partition's offsets can move
 * past them. Their timers are suspended.
 */
final class Deferrals<S, E, F> {
  /** Deferred work that only needs its commit. */
  final Deque<EntityWork<S, E, F>> settled = new ArrayDeque<>();

  /** The inputs of entities whose wait is over. They come before anything newer. */
  final Deque<PendingInput<E>> resumed = new ArrayDeque<>();

  private final Map<String, EntityWork<S, E, F>> waiting = new HashMap<>();
  private final Deque<EntityWork<S, E, F>> finished = new ArrayDeque<>();

  /** Entities that need a later release. Their records are stored and not decided. */
  private final Map<String, Stalls.PossibleStall> awaitingUpgrade = new HashMap<>();

  private final PartitionTimers timers;
  private final Stalls stalls;
  private final Runnable onFinished;
  private final Predicate<PendingInput<E>> isTermination;

  Deferrals(PartitionTimers timers, MachineShell<S, E, F> shell, Runnable onFinished) {
    this.timers = timers;
    this.stalls = shell.stalls();
    this.isTermination = pending -> pending.isTermination(shell);
    this.onFinished = onFinished;
  }

  boolean isWaiting(String entity) {
    return waiting.containsKey(entity);
  }

  boolean awaitsUpgrade(String entity) {
    return awaitingUpgrade.containsKey(entity);
  }

  boolean hasWorkReady() {
    return !finished.isEmpty() || !settled.isEmpty() || !resumed.isEmpty();
  }

  int size() {
    return waiting.size();
  }

  /** Whether an input of a commit that PostgreSQL lost is still waiting here. */
  boolean holdsLostInput() {
    return held().anyMatch(PendingInput::wasLost);
  }

  /** Call this once the work's records are stored. */
  void add(EntityWork<S, E, F> work) {
    EntityWork<S, E, F> first = waiting.putIfAbsent(work.entity, work);
    if (work.decision == null && !work.settled) {
      work.inputs.stream().filter(isTermination.negate()).forEach(PendingInput::unload);
    }
    if (first != null) {
      first.behind.addAll(work.inputs);
      return;
    }
    timers.suspend(work.entity);
    if (work.needsUpgrade != null) {
      awaitUpgrade(work.entity, work.needsUpgrade);
      return;
    }
    var unused = work.io.thenRun(() -> finish(work));
  }

  void awaitUpgrade(String entity, String why) {
    awaitingUpgrade.computeIfAbsent(entity, stalls::of).because(why);
  }

  /**
   * Ends an entity's wait for an upgrade once it is terminated, because it needs its later inputs
   * to finish.
   */
  void decided(EntityWork<S, E, F> work) {
    Stalls.PossibleStall stall = awaitingUpgrade.get(work.entity);
    if (stall != null && work.inputs.stream().anyMatch(isTermination)) {
      awaitingUpgrade.remove(work.entity);
      stall.end();
    }
  }

  /** Queues the work whose I/O has finished. Call it between batches. */
  void sort(StateCache<S> states) {
    while (!finished.isEmpty()) {
      EntityWork<S, E, F> work = finished.remove();
      if (work.needsUpgrade != null) {
        awaitUpgrade(work.entity, work.needsUpgrade);
      } else if (work.settled) {
        work.deferred = false;
        settled.add(work);
      } else {
        if (work.cached != null) {
          states.checkIn(work.entity, work.cached);
        }
        retry(work);
      }
    }
  }

  /** Queues the work's inputs to be decided again, ahead of those that arrived during its wait. */
  void retry(EntityWork<S, E, F> work) {
    committed(work);
    resumeFirst(work.inputs);
  }

  /** Ends the entity's wait, and queues the inputs that arrived during it. */
  void committed(EntityWork<S, E, F> work) {
    waiting.remove(work.entity);
    timers.resume(work.entity);
    resumeFirst(work.behind);
  }

  void close() {
    waiting.values().forEach(work -> work.cancelled = true);
    held().forEach(pending -> pending.ifLost.run());
    awaitingUpgrade.values().forEach(Stalls.PossibleStall::end);
  }

  private void finish(EntityWork<S, E, F> work) {
    if (!work.cancelled) {
      finished.add(work);
      onFinished.run();
    }
  }

  private void resumeFirst(List<PendingInput<E>> inputs) {
    for (int i = inputs.size() - 1; i >= 0; i--) {
      resumed.addFirst(inputs.get(i));
    }
  }

  private Stream<PendingInput<E>> held() {
    return Stream.concat(
        resumed.stream(),
        waiting.values().stream()
            .flatMap(work -> Stream.concat(work.inputs.stream(), work.behind.stream())));
  }
}
