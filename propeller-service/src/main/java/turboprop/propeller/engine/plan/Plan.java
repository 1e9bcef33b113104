package turboprop.propeller.engine.plan;

import flyteidl.core.CompiledWorkflow;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Identifier;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;

/** The graphs of one compiled closure. */
public final class Plan {
  private final Graph primary;
  private final Map<Identifier, Graph> subWorkflows = new HashMap<>();

  public Plan(CompiledWorkflowClosure closure) {
    Callees callees = new Callees(closure);
    primary = new Graph(closure.getPrimary().getTemplate(), callees);
    for (CompiledWorkflow sub : closure.getSubWorkflowsList()) {
      subWorkflows.put(sub.getTemplate().getId(), new Graph(sub.getTemplate(), callees));
    }
  }

  public Graph primary() {
    return primary;
  }

  public Graph subWorkflow(Identifier id) {
    return Objects.requireNonNull(subWorkflows.get(id), "The closure lacks a sub-workflow");
  }
}
