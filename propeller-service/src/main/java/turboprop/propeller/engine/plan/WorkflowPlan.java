package turboprop.propeller.engine.plan;

import flyteidl.core.CompiledWorkflow;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Identifier;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import turboprop.state.v1.RunWork;

/** The graphs of one compiled closure. */
public final class WorkflowPlan {
  private static final long BEYOND_ANY_LIMIT = Integer.MAX_VALUE + 1L;

  private final PlanGraph primary;
  private final Map<Identifier, PlanGraph> subWorkflows = new HashMap<>();
  private final Map<PlanGraph, Long> leastNodes = new HashMap<>();

  public WorkflowPlan(CompiledWorkflowClosure closure) {
    Callees callees = new Callees(closure);
    primary = new PlanGraph(closure.getPrimary().getTemplate(), callees);
    for (CompiledWorkflow sub : closure.getSubWorkflowsList()) {
      subWorkflows.put(sub.getTemplate().getId(), new PlanGraph(sub.getTemplate(), callees));
    }
    measure(primary);
  }

  public PlanGraph primary() {
    return primary;
  }

  public PlanGraph subWorkflow(Identifier id) {
    return Objects.requireNonNull(subWorkflows.get(id), "The closure lacks a sub-workflow");
  }

  /**
   * The fewest nodes with which the graph can succeed, including its sub-workflows. This can be far
   * more than the closure holds, if each level calls the next several times.
   */
  public long leastNodes(PlanGraph graph) {
    return leastNodes.getOrDefault(graph, (long) graph.size());
  }

  /** Measures each graph once. The compiler has refused cycles and deep nesting. */
  private long measure(PlanGraph graph) {
    if (!leastNodes.containsKey(graph)) {
      long nodes = graph.size();
      for (int position = 0; position < graph.size(); position++) {
        nodes = Math.min(nodes + measureInside(graph.step(position)), BEYOND_ANY_LIMIT);
      }
      leastNodes.put(graph, nodes);
    }
    return leastNodes(graph);
  }

  private long measureInside(PlanStep step) {
    if (step.work() == RunWork.BRANCH) {
      return step.inner().stream().mapToLong(this::measureInside).min().orElse(0);
    }
    if (step.work() != RunWork.WORKFLOW) {
      return 0;
    }
    long nodes = measure(subWorkflow(step.callee().getId()));
    return step.cacheVersion().isPresent() ? 0 : nodes;
  }
}
