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
import java.util.function.Consumer;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.Identifiers;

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
      return find(
          tasks,
          node.getTaskNode().getReferenceId(),
          id ->
              report.add(
                  ErrorReport.Code.TASK_REFERENCE_NOT_FOUND, "task " + id + " is not registered"));
    }
    if (workflow.hasLaunchplanRef()) {
      return find(
          launchPlans,
          workflow.getLaunchplanRef(),
          id ->
              report.add(
                  ErrorReport.Code.WORKFLOW_REFERENCE_NOT_FOUND,
                  "launch plan " + id + " is not registered"));
    }
    if (workflow.hasSubWorkflowRef()) {
      return find(
          subWorkflows,
          workflow.getSubWorkflowRef(),
          id ->
              report.add(
                  ErrorReport.Code.WORKFLOW_REFERENCE_NOT_FOUND,
                  "sub-workflow " + id + " was not sent with the workflow"));
    }
    report.add(ErrorReport.Code.VALUE_REQUIRED, "the node does not say what to run");
    return Optional.empty();
  }

  private static Optional<Signature> find(
      Map<Identifier, Signature> known, Identifier id, Consumer<String> ifUnknown) {
    Signature signature = known.get(id);
    if (signature == null) {
      ifUnknown.accept(Identifiers.describe(id));
    }
    return Optional.ofNullable(signature);
  }
}
