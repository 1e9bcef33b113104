package turboprop.propeller.engine.plan;

import flyteidl.core.CompiledLaunchPlan;
import flyteidl.core.CompiledTask;
import flyteidl.core.CompiledWorkflow;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Identifier;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import java.util.HashMap;
import java.util.Map;
import turboprop.workflow.Identifiers;

/**
 * What the nodes of a closure can call. Sub-workflows and launch plans are described as tasks with
 * only an id and an interface, so that one set of rules covers all three.
 */
final class Callees {
  private final Map<Identifier, TaskTemplate> tasks = new HashMap<>();
  private final Map<Identifier, TaskTemplate> subWorkflows = new HashMap<>();
  private final Map<Identifier, TaskTemplate> launchPlans = new HashMap<>();

  Callees(CompiledWorkflowClosure closure) {
    for (CompiledTask task : closure.getTasksList()) {
      tasks.put(task.getTemplate().getId(), task.getTemplate());
    }
    for (CompiledWorkflow sub : closure.getSubWorkflowsList()) {
      declare(subWorkflows, sub.getTemplate().getId(), sub.getTemplate().getInterface());
    }
    for (CompiledLaunchPlan plan : closure.getLaunchPlansList()) {
      declare(launchPlans, plan.getTemplate().getId(), plan.getTemplate().getInterface());
    }
  }

  TaskTemplate task(Identifier id) {
    return find(tasks, id);
  }

  TaskTemplate subWorkflow(Identifier id) {
    return find(subWorkflows, id);
  }

  TaskTemplate launchPlan(Identifier id) {
    return find(launchPlans, id);
  }

  private static void declare(
      Map<Identifier, TaskTemplate> into, Identifier id, TypedInterface signature) {
    into.put(id, TaskTemplate.newBuilder().setId(id).setInterface(signature).build());
  }

  private static TaskTemplate find(Map<Identifier, TaskTemplate> among, Identifier id) {
    TaskTemplate callee = among.get(id);
    if (callee == null) {
      throw new IllegalArgumentException("The compiled workflow lacks " + Identifiers.describe(id));
    }
    return callee;
  }
}
