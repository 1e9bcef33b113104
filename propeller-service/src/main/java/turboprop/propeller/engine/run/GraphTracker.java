package turboprop.propeller.engine.run;

import flyteidl.core.Binding;
import flyteidl.core.NodeExecution;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import turboprop.propeller.engine.plan.PlanGraph;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.state.v1.RunState;
import turboprop.v1.Data;
import turboprop.workflow.binding.Bindings;
import turboprop.workflow.ids.Ids;

/** Tracks one pass through a graph: which nodes are ready, and what the ended ones produced. */
public final class GraphTracker implements RunTracker {
  public final WorkflowPlan plan;
  public final PlanGraph graph;

  private final Data inputs;
  private final int[] unmet;
  private final @Nullable Data[] outputs;
  private final BitSet begun = new BitSet();
  private final BitSet ended = new BitSet();
  private final BitSet blocked = new BitSet();
  private final Queue<Integer> ready = new ArrayDeque<>();
  private final Map<Integer, List<NodeRun>> watchers = new HashMap<>();
  private Optional<RunState> firstFailed = Optional.empty();
  private Optional<RunState> handled = Optional.empty();
  private boolean failureNoticed;
  private boolean anyAborted;

  GraphTracker(WorkflowPlan plan, PlanGraph graph, Data inputs) {
    this.plan = plan;
    this.graph = graph;
    this.inputs = inputs;
    unmet = new int[graph.size()];
    outputs = new Data[graph.size()];
    for (int position = 0; position < unmet.length; position++) {
      unmet[position] = graph.step(position).dependencies().size();
      if (unmet[position] == 0) {
        ready.add(position);
      }
    }
  }

  @Override
  public PlanStep stepAt(int position) {
    return graph.step(position);
  }

  @Override
  public void begun(int position) {
    begun.set(position);
  }

  @Override
  public void ended(RunState node, WorkQueue queue) {
    int position = node.getPosition();
    if (isFailureHandler(position)) {
      handled = Optional.of(node);
      return;
    }
    ended.set(position);
    anyAborted |= node.getPhase() == NodeExecution.Phase.ABORTED;
    if (node.hasOutputs()) {
      outputs[position] = node.getOutputs();
    }
    if (node.getPhase() == NodeExecution.Phase.FAILED
        && firstFailed.map(first -> node.getEndedIn() < first.getEndedIn()).orElse(true)) {
      firstFailed = Optional.of(node);
    }
    for (int dependant : graph.dependants(position)) {
      if (!node.hasOutputs()) {
        blocked.set(dependant);
      }
      if (--unmet[dependant] == 0) {
        ready.add(dependant);
      }
    }
    List<NodeRun> waiting = watchers.remove(position);
    if (waiting != null) {
      waiting.forEach(queue::add);
    }
  }

  @Override
  public boolean isComplete() {
    if (firstFailed.isEmpty()) {
      return hasNothingToRun();
    }
    if (graph.hasFailureHandler()) {
      return handled
          .filter(handler -> handler.getPhase() != NodeExecution.Phase.ABORTED)
          .isPresent();
    }
    return graph.failsImmediately() || hasNothingToRun();
  }

  /** Whether every node has ended by itself, or is going to be skipped. */
  private boolean hasNothingToRun() {
    return !anyAborted
        && IntStream.range(0, graph.size())
            .allMatch(
                position -> ended.get(position) || blocked.get(position) || unmet[position] > 0);
  }

  /** Removes and returns a node whose dependencies have all ended. */
  OptionalInt nextReady() {
    while (!ready.isEmpty()) {
      int position = ready.remove();
      if (!begun.get(position) && !mustStop(position)) {
        return OptionalInt.of(position);
      }
    }
    return OptionalInt.empty();
  }

  /** Whether one of the node's dependencies ended without outputs. */
  boolean isBlocked(int position) {
    return blocked.get(position);
  }

  public boolean hasEnded(int position) {
    return ended.get(position);
  }

  public boolean hasSucceeded(int position) {
    return outputs[position] != null;
  }

  /** Advances the run when that node ends. */
  public void watch(int position, NodeRun run) {
    watchers.computeIfAbsent(position, unused -> new ArrayList<>()).add(run);
  }

  Optional<RunState> firstFailed() {
    return firstFailed;
  }

  /** True once, when first asked after a node has failed. */
  boolean noticeFailure() {
    boolean isNew = firstFailed.isPresent() && !failureNoticed;
    failureNoticed |= isNew;
    return isNew;
  }

  /** Whether the failure of another node means that this one must stop, or never start. */
  boolean mustStop(int position) {
    return firstFailed.isPresent() && graph.failsImmediately() && !isFailureHandler(position);
  }

  /** Whether the failure handler has begun, after which no other node will. */
  public boolean isOver() {
    return begun.get(graph.size());
  }

  boolean isFailureHandler(int position) {
    return position == graph.size();
  }

  /** The failure handler's state, once it has ended. */
  Optional<RunState> handled() {
    return handled;
  }

  /** Gathers what these bindings need, in a form that another thread can resolve. */
  BindingSources sourcesOf(List<Binding> bindings) {
    Map<String, BindingSources.Produced> produced = new HashMap<>();
    for (String nodeId : Bindings.mentions(bindings).keySet()) {
      int position = graph.positionOf(nodeId).orElse(-1);
      Data data = position < 0 ? null : outputs[position];
      if (nodeId.equals(Ids.START_NODE)) {
        produced.put(nodeId, new BindingSources.Produced(inputs, List.of()));
      } else if (data != null) {
        var aliases = stepAt(position).node().getOutputAliasesList();
        produced.put(nodeId, new BindingSources.Produced(data, aliases));
      }
    }
    return new BindingSources(bindings, produced);
  }
}
