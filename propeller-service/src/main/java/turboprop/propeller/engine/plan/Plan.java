package turboprop.propeller.engine.plan;

import flyteidl.core.CompiledWorkflow;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Identifier;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import turboprop.state.v1.RunWork;

/** The graphs of one compiled closure. */
public final class Plan {
  private static final long BEYOND_ANY_LIMIT = Integer.MAX_VALUE + 1L;

  private final Graph primary;
  private final Map<Identifier, Graph> subWorkflows = new HashMap<>();
  private final Map<Graph, Long> leastNodes = new HashMap<>();

  public Plan(CompiledWorkflowClosure closure) {
    Callees callees = new Callees(closure);
    primary = new Graph(closure.getPrimary().getTemplate(), callees);
    for (CompiledWorkflow sub : closure.getSubWorkflowsList()) {
      subWorkflows.put(sub.getTemplate().getId(), new Graph(sub.getTemplate(), callees));
    }
    measure(primary);
  }

  public Graph primary() {
    return primary;
  }

  public Graph subWorkflow(Identifier id) {
    return Objects.requireNonNull(subWorkflows.get(id), "The closure lacks a sub-workflow");
  }

  /**
   * The fewest nodes with which the graph can succeed, over all the sub-workflows that it calls. A
   * few levels that each call the next several times make this far more than the closure holds.
   */
  public long leastNodes(Graph graph) {
    return leastNodes.getOrDefault(graph, (long) graph.size());
  }

  /** Measures each graph once. The compiler has refused cycles and deep nesting. */
  private long measure(Graph graph) {
    if (!leastNodes.containsKey(graph)) {
      long nodes = graph.size();
      for (int position = 0; position < graph.size(); position++) {
        nodes = Math.min(nodes + measureInside(graph.step(position)), BEYOND_ANY_LIMIT);
      }
      leastNodes.put(graph, nodes);
    }
    return leastNodes(graph);
  }

  private long measureInside(Step step) {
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
