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
import turboprop.state.v1.RunWork;
import turboprop.workflow.Identifiers;

/**
 * What the nodes of a closure can call. Sub-workflows and launch plans are described as tasks with
 * only an id and an interface, so that one set of rules covers all three.
 */
final class Callees {
  private record Key(RunWork work, Identifier id) {}

  private final Map<Key, TaskTemplate> templates = new HashMap<>();

  Callees(CompiledWorkflowClosure closure) {
    for (CompiledTask task : closure.getTasksList()) {
      templates.put(new Key(RunWork.TASK, task.getTemplate().getId()), task.getTemplate());
    }
    for (CompiledWorkflow sub : closure.getSubWorkflowsList()) {
      declare(RunWork.WORKFLOW, sub.getTemplate().getId(), sub.getTemplate().getInterface());
    }
    for (CompiledLaunchPlan plan : closure.getLaunchPlansList()) {
      declare(RunWork.LAUNCH_PLAN, plan.getTemplate().getId(), plan.getTemplate().getInterface());
    }
  }

  private void declare(RunWork work, Identifier id, TypedInterface signature) {
    templates.put(
        new Key(work, id), TaskTemplate.newBuilder().setId(id).setInterface(signature).build());
  }

  TaskTemplate find(RunWork work, Identifier id) {
    TaskTemplate callee = templates.get(new Key(work, id));
    if (callee == null) {
      throw new IllegalArgumentException("The compiled workflow lacks " + Identifiers.describe(id));
    }
    return callee;
  }
}
