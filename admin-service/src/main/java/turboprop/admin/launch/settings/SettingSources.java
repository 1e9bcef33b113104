package turboprop.admin.launch.settings;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.MatchingAttributes;
import flyteidl.core.Identifier;
import flyteidl.core.QualityOfService;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.state.v1.Launch;

/**
 * Everything that can decide one execution's settings, apart from the server's configuration.
 *
 * @param request for the child of a launch plan node, what its parent hands down
 * @param parent how the execution that starts this one was launched
 * @param identityAnnotations from {@link IdentityAnnotations}, for whoever launches it
 */
public record SettingSources(
    WorkflowExecutionIdentifier id,
    ExecutionSpec request,
    Optional<Launch> parent,
    LaunchPlanSpec plan,
    QualityOfService workflowQuality,
    StoredAttributes attributes,
    Map<String, String> projectLabels,
    Map<String, String> identityAnnotations) {

  Choice<ExecutionSpec> fromRequest() {
    ExecutionMetadata metadata = request.getMetadata();
    boolean handedDown =
        metadata.hasParentNodeExecution()
            && metadata.getMode() != ExecutionMetadata.ExecutionMode.MANUAL;
    return new Choice<>(request, handedDown ? Choice.PARENT : Choice.REQUEST);
  }

  Choice<LaunchPlanSpec> fromPlan() {
    return new Choice<>(plan, Choice.PLAN);
  }

  List<Choice<Launch>> fromParent() {
    return parent.stream().map(launch -> new Choice<>(launch, Choice.PARENT)).toList();
  }

  /** The attributes of the project and domain that the execution runs in. */
  List<Choice<MatchingAttributes>> whereItRuns(MatchingAttributes.TargetCase kind) {
    return attributes.matching(
        kind, id.getProject(), id.getDomain(), plan.getWorkflowId().getName());
  }

  /** The attributes of the project and domain that the workflow is registered in. */
  List<Choice<MatchingAttributes>> whereItIsRegistered(MatchingAttributes.TargetCase kind) {
    Identifier workflow = plan.getWorkflowId();
    return attributes.matching(
        kind, workflow.getProject(), workflow.getDomain(), workflow.getName());
  }
}
