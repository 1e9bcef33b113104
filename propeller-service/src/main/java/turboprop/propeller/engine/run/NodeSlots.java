package turboprop.propeller.engine.run;

import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunWork;

/**
 * Delays the start of nodes, for two limits: the execution's {@code max_parallelism}, and the
 * launch window, which keeps a wide graph from flooding the gateway. It never delays a result.
 *
 * <p>A map holds one slot, which covers one element. If its elements {@linkplain MapParallelism
 * count}, each further one takes a slot that no node is waiting for.
 */
public final class NodeSlots implements WorkQueue.Item {
  /**
   * What a run counts towards. It follows from the run's state.
   *
   * @param direct whether it holds a slot for work that waits for no cache lease
   * @param launching whether it is on its way to the gateway, or waits there
   */
  record Usage(boolean holdsSlot, boolean direct, boolean launching) {
    static final Usage NONE = new Usage(false, false, false);
  }

  /** Serves the deepest run first, so started work finishes and endless recursion fails soon. */
  private static final class WaitList {
    private final TreeMap<Integer, Queue<NodeRun>> byDepth = new TreeMap<>();

    void add(NodeRun run) {
      byDepth.computeIfAbsent(run.depth, unused -> new ArrayDeque<>()).add(run);
    }

    Optional<NodeRun> next() {
      Map.Entry<Integer, Queue<NodeRun>> deepest = byDepth.lastEntry();
      if (deepest == null) {
        return Optional.empty();
      }
      NodeRun run = deepest.getValue().remove();
      if (deepest.getValue().isEmpty()) {
        byDepth.remove(deepest.getKey());
      }
      return Optional.of(run);
    }

    boolean isEmpty() {
      return byDepth.isEmpty();
    }
  }

  private final WaitList underLease = new WaitList();
  private final WaitList others = new WaitList();

  /** The maps that hold a slot, and those of them that wait for more. */
  private final Set<NodeRun> maps = new LinkedHashSet<>();

  private final Set<NodeRun> waitingMaps = new LinkedHashSet<>();

  private int held;
  private int direct;
  private int launching;

  static boolean needsOne(NodeRun run) {
    return !run.inMap && run.handler().slotUse != NodeHandler.SlotUse.NONE;
  }

  public void enqueue(NodeRun run, WorkQueue queue) {
    (run.underLease ? underLease : others).add(run);
    queue.add(this);
  }

  /** Whether the map may begin another element now. If not, it is scheduled when it may. */
  public boolean admitsElement(NodeRun map, EngineContext ctx) {
    if (map.open.isEmpty() || !maps.contains(map) || !countsElements(map, ctx)) {
      return true;
    }
    if (hasRoom(ctx) && !nodesWait()) {
      return true;
    }
    waitingMaps.add(map);
    return false;
  }

  /** Updates the counts from the run's state, and schedules whatever may now start. */
  void recount(NodeRun run, WorkQueue queue) {
    Usage before = run.usage;
    Usage now = usageOf(run);
    if (run.isElement() && run.stage() == RunStage.ENDED && maps.contains(run.parent())) {
      wake(queue);
    }
    if (now.equals(before)) {
      return;
    }
    run.usage = now;
    int launched = Boolean.compare(now.launching(), before.launching());
    if (run.isElement()) {
      run.parent().launching += launched;
      queue.add(run.parent());
      return;
    }
    held += Boolean.compare(now.holdsSlot(), before.holdsSlot());
    direct += Boolean.compare(now.direct(), before.direct());
    launching += launched;
    if (run.work() == RunWork.MAP && now.holdsSlot()) {
      maps.add(run);
    } else {
      maps.remove(run);
      waitingMaps.remove(run);
    }
    wake(queue);
  }

  private void wake(WorkQueue queue) {
    if (nodesWait() || !waitingMaps.isEmpty()) {
      queue.add(this);
    }
  }

  private boolean nodesWait() {
    return !underLease.isEmpty() || !others.isEmpty();
  }

  private boolean hasRoom(EngineContext ctx) {
    long limit = Integer.toUnsignedLong(ctx.settings().getMaxParallelism());
    if (limit == 0 || ctx.rules().nodes().mapParallelism() == MapParallelism.UNLIMITED) {
      return limit == 0 || held < limit;
    }
    long furtherElements =
        maps.stream()
            .filter(map -> countsElements(map, ctx))
            .mapToLong(map -> Math.max(0, map.open.size() - 1))
            .sum();
    return held + furtherElements < limit;
  }

  private static boolean countsElements(NodeRun map, EngineContext ctx) {
    return ctx.settings().getMaxParallelism() != 0
        && ctx.rules().nodes().mapParallelism().countsElementsOf(map.step.node());
  }

  @Override
  public void advance(EngineContext ctx) {
    NodeRun run = next(ctx).orElse(null);
    if (run != null) {
      ctx.schedule(this);
      if (run.stage() != RunStage.ENDED && !Stopping.advance(run, ctx)) {
        RunLifecycle.onSlot(run, ctx);
      }
    } else if (!nodesWait() && hasRoom(ctx)) {
      waitingMaps.forEach(ctx::schedule);
      waitingMaps.clear();
    }
  }

  private Optional<NodeRun> next(EngineContext ctx) {
    if (launching >= ctx.rules().launchWindow()) {
      return Optional.empty();
    }
    if (hasRoom(ctx)) {
      return underLease.next().or(others::next);
    }
    // Exceed the limit to avoid deadlock: every slot holder may be waiting for this run's lease.
    return direct == 0 ? underLease.next() : Optional.empty();
  }

  private static Usage usageOf(NodeRun run) {
    RunStage stage = run.stage();
    boolean preparing = stage == RunStage.RESOLVING || stage == RunStage.AWAITING_CACHE;
    boolean working = stage == RunStage.WORKING;
    boolean launching = preparing || (working && run.handler().isLaunching(run));
    if (run.isElement()) {
      return new Usage(false, false, launching || stage == RunStage.AWAITING_LEASE);
    }
    if (needsOne(run) && (preparing || working)) {
      return new Usage(true, run.handler().slotUse == NodeHandler.SlotUse.DIRECT, launching);
    }
    return Usage.NONE;
  }
}
