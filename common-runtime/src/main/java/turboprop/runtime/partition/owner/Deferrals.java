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
 * The entities of one partition that wait for something of their own, while the others carry on.
 * Their records are in the table {@code deferred}, so the partition's offsets move past them, and
 * their timers are suspended.
 */
final class Deferrals<S, E, F> {
  /** Deferred work that only needs its commit. */
  final Deque<EntityWork<S, E, F>> settled = new ArrayDeque<>();

  /** The inputs of entities whose wait is over. They come before anything newer. */
  final Deque<PendingInput<E>> resumed = new ArrayDeque<>();

  private final Map<String, EntityWork<S, E, F>> waiting = new HashMap<>();
  private final Deque<EntityWork<S, E, F>> finished = new ArrayDeque<>();

  /** Entities whose records are only stored from now on, for a replica of a later release. */
  private final Map<String, Stalls.Entry> awaitingUpgrade = new HashMap<>();

  private final PartitionTimers timers;
  private final Stalls stalls;
  private final Runnable onFinished;
  private final Predicate<PendingInput<E>> isTermination;

  Deferrals(PartitionTimers timers, MachineShell<S, E, F> shell, Runnable onFinished) {
    this.timers = timers;
    this.stalls = shell.stalls();
    this.isTermination =
        pending -> pending.input.asEvent().filter(shell::isTermination).isPresent();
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

  /** Whether an input that a lost commit had decided is yet to be decided again. */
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

  /** What follows a termination has to get through, or the entity could not end. */
  void decided(EntityWork<S, E, F> work) {
    Stalls.Entry stall = awaitingUpgrade.get(work.entity);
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

  /** The work's own inputs are to be decided again, and then those behind them. */
  void retry(EntityWork<S, E, F> work) {
    committed(work);
    resumeFirst(work.inputs);
  }

  /** The work is done with, so the inputs behind it are next. */
  void committed(EntityWork<S, E, F> work) {
    waiting.remove(work.entity);
    timers.resume(work.entity);
    resumeFirst(work.behind);
  }

  void close() {
    waiting.values().forEach(work -> work.cancelled = true);
    held().forEach(pending -> pending.ifLost.run());
    awaitingUpgrade.values().forEach(Stalls.Entry::end);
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
