package turboprop.workflow.compiler;

import flyteidl.core.Identifier;
import flyteidl.core.Node;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowNode;
import flyteidl.core.WorkflowTemplate;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.Identifiers;
import turboprop.workflow.compiler.ErrorReport.Code;

/** The signatures of everything that a node may call. */
final class CalleeSignatures {
  private final Map<Identifier, Signature> tasks = new HashMap<>();
  private final Map<Identifier, Signature> subWorkflows = new HashMap<>();
  private final Map<Identifier, Signature> launchPlans = new HashMap<>();

  CalleeSignatures(
      Collection<TaskTemplate> tasks,
      Collection<WorkflowTemplate> subWorkflows,
      LaunchPlanInterfaces launchPlans) {
    tasks.forEach(task -> this.tasks.put(task.getId(), Signature.of(task.getInterface())));
    subWorkflows.forEach(
        sub -> this.subWorkflows.put(sub.getId(), Signature.of(sub.getInterface())));
    launchPlans
        .getLaunchPlansList()
        .forEach(plan -> this.launchPlans.put(plan.getId(), Signature.of(plan)));
  }

  /** The signature of what a task node or workflow node calls. Reports it if that is unknown. */
  Optional<Signature> calledBy(Node node, ErrorReport report) {
    WorkflowNode workflow = node.getWorkflowNode();
    if (node.getTaskNode().hasReferenceId()) {
      Identifier id = node.getTaskNode().getReferenceId();
      return find(tasks, id, Code.TASK_REFERENCE_NOT_FOUND, "task %s is not registered", report);
    }
    Code notFound = Code.WORKFLOW_REFERENCE_NOT_FOUND;
    if (workflow.hasLaunchplanRef()) {
      String problem = "launch plan %s is not registered";
      return find(launchPlans, workflow.getLaunchplanRef(), notFound, problem, report);
    }
    if (workflow.hasSubWorkflowRef()) {
      String problem = "sub-workflow %s was not sent with the workflow";
      return find(subWorkflows, workflow.getSubWorkflowRef(), notFound, problem, report);
    }
    report.add(Code.VALUE_REQUIRED, "the node does not say what to run");
    return Optional.empty();
  }

  private static Optional<Signature> find(
      Map<Identifier, Signature> known,
      Identifier id,
      Code code,
      String problem,
      ErrorReport report) {
    if (!known.containsKey(id)) {
      report.add(code, problem.formatted(Identifiers.describe(id)));
    }
    return Optional.ofNullable(known.get(id));
  }
}
