package turboprop.propeller.engine;

import java.util.ArrayDeque;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunWork;

/**
 * Holds back the start of nodes, for two reasons: the execution's {@code max_parallelism}, and the
 * launch window, which keeps a wide graph from flooding the gateway. It never delays a result.
 */
final class Slots implements Agenda.Item {
  /**
   * What a run takes up, as its record implies.
   *
   * @param selfReliant whether it holds a slot for work that waits for no cache lease
   * @param launching whether it is on its way to the gateway, or waits there
   */
  record Usage(boolean holdsSlot, boolean selfReliant, boolean launching) {
    static final Usage NONE = new Usage(false, false, false);
  }

  /** Deepest first: what has begun gets finished, and endless recursion soon meets its limit. */
  private static final class Line {
    private final TreeMap<Integer, Queue<Run>> byDepth = new TreeMap<>();

    void add(Run run) {
      byDepth.computeIfAbsent(run.depth, unused -> new ArrayDeque<>()).add(run);
    }

    Optional<Run> next() {
      Map.Entry<Integer, Queue<Run>> deepest = byDepth.lastEntry();
      if (deepest == null) {
        return Optional.empty();
      }
      Run run = deepest.getValue().remove();
      if (deepest.getValue().isEmpty()) {
        byDepth.remove(deepest.getKey());
      }
      return Optional.of(run);
    }

    boolean isEmpty() {
      return byDepth.isEmpty();
    }
  }

  private final Line underLease = new Line();
  private final Line others = new Line();
  private int held;
  private int selfReliant;
  private int launching;

  /** Gates, branches and graphs only wait, so they are free. */
  static boolean needsOne(Run run) {
    RunWork work = run.work();
    return !run.inMap && (isTask(work) || work == RunWork.LAUNCH_PLAN || work == RunWork.MAP);
  }

  void enqueue(Run run, Agenda agenda) {
    (run.underLease ? underLease : others).add(run);
    agenda.add(this);
  }

  /** Lets go of the runs that ended while they were in line. */
  void clear() {
    underLease.byDepth.clear();
    others.byDepth.clear();
  }

  /** Brings the counts up to date with the run's record, and wakes whoever may now go on. */
  void recount(Run run, Agenda agenda) {
    Usage before = run.usage;
    Usage now = usageOf(run);
    if (now.equals(before)) {
      return;
    }
    run.usage = now;
    int launched = change(before.launching(), now.launching());
    if (run.isElement()) {
      run.parent().launching += launched;
      agenda.add(run.parent());
      return;
    }
    held += change(before.holdsSlot(), now.holdsSlot());
    selfReliant += change(before.selfReliant(), now.selfReliant());
    launching += launched;
    if (!underLease.isEmpty() || !others.isEmpty()) {
      agenda.add(this);
    }
  }

  @Override
  public void advance(Turn turn) {
    next(turn)
        .ifPresent(
            run -> {
              turn.schedule(this);
              if (run.stage() != RunStage.ENDED && !Stopping.advance(run, turn)) {
                Lifecycle.onSlot(run, turn);
              }
            });
  }

  private Optional<Run> next(Turn turn) {
    if (launching >= turn.rules().launchWindow()) {
      return Optional.empty();
    }
    long limit = Integer.toUnsignedLong(turn.settings().getMaxParallelism());
    if (limit == 0 || held < limit) {
      return underLease.next().or(others::next);
    }
    // The maps and children that hold every slot might all be waiting for this run's lease.
    return selfReliant == 0 ? underLease.next() : Optional.empty();
  }

  private static Usage usageOf(Run run) {
    RunStage stage = run.stage();
    boolean preparing = stage == RunStage.RESOLVING || stage == RunStage.AWAITING_CACHE;
    boolean working = stage == RunStage.WORKING;
    boolean queued = working && run.work() == RunWork.TASK && !run.attempt().getStarted();
    if (run.isElement()) {
      // Admin does not say when a child starts, so one stays in the window until it ends.
      boolean elsewhere =
          stage == RunStage.AWAITING_LEASE || (working && run.work() == RunWork.LAUNCH_PLAN);
      return new Usage(false, false, preparing || queued || elsewhere);
    }
    if (needsOne(run) && (preparing || working)) {
      return new Usage(true, isTask(run.work()), preparing || queued);
    }
    return Usage.NONE;
  }

  private static boolean isTask(RunWork work) {
    return work == RunWork.TASK || work == RunWork.ECHO;
  }

  private static int change(boolean before, boolean now) {
    return Boolean.compare(now, before);
  }
}
