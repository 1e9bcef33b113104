package turboprop.propeller.engine.plan;

import flyteidl.core.ArrayNode;
import flyteidl.core.Node;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowMetadata.OnFailurePolicy;
import flyteidl.core.WorkflowNode;
import flyteidl.core.WorkflowTemplate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.state.v1.RunWork;
import turboprop.workflow.binding.Bindings;
import turboprop.workflow.compiler.InnerNodes;
import turboprop.workflow.ids.Ids;

/** One workflow's nodes by position, without its start and end nodes, and the edges between. */
public final class PlanGraph {
  private static final String ECHO_TYPE = "echo";

  private final WorkflowTemplate template;
  private final Map<String, Integer> positions = new HashMap<>();
  private final List<PlanStep> steps = new ArrayList<>();
  private final List<List<Integer>> dependants = new ArrayList<>();
  private final Optional<PlanStep> failureHandler;

  PlanGraph(WorkflowTemplate template, Callees callees) {
    this.template = template;
    List<Node> nodes = template.getNodesList().stream().filter(PlanGraph::doesWork).toList();
    for (Node node : nodes) {
      positions.put(node.getId(), dependants.size());
      dependants.add(new ArrayList<>(0));
    }
    for (Node node : nodes) {
      PlanStep step = index(node, callees);
      step.dependencies().forEach(upstream -> dependants.get(upstream).add(steps.size()));
      steps.add(step);
    }
    failureHandler =
        template.hasFailureNode()
            ? Optional.of(index(template.getFailureNode(), callees))
            : Optional.empty();
  }

  public WorkflowTemplate template() {
    return template;
  }

  /** The number of nodes, not counting the failure handler. */
  public int size() {
    return steps.size();
  }

  /** The failure handler comes after the last node. */
  public PlanStep step(int position) {
    return position == size() ? failureHandler.orElseThrow() : steps.get(position);
  }

  public boolean hasFailureHandler() {
    return failureHandler.isPresent();
  }

  public Optional<Integer> positionOf(String nodeId) {
    return Optional.ofNullable(positions.get(nodeId));
  }

  public List<Integer> dependants(int position) {
    return dependants.get(position);
  }

  public boolean failsImmediately() {
    return template.getMetadata().getOnFailure() == OnFailurePolicy.FAIL_IMMEDIATELY;
  }

  public boolean isInterruptible() {
    return template.getMetadataDefaults().getInterruptible();
  }

  private static boolean doesWork(Node node) {
    return !node.getId().equals(Ids.START_NODE) && !node.getId().equals(Ids.END_NODE);
  }

  private PlanStep index(Node node, Callees callees) {
    List<Integer> dependencies = dependenciesOf(node);
    TaskTemplate nothing = TaskTemplate.getDefaultInstance();
    if (node.hasBranchNode()) {
      List<PlanStep> arms = InnerNodes.arms(node).stream().map(arm -> index(arm, callees)).toList();
      return new PlanStep(node, RunWork.BRANCH, nothing, dependencies, arms);
    }
    if (node.hasGateNode()) {
      return new PlanStep(node, RunWork.GATE, nothing, dependencies, List.of());
    }
    if (node.hasArrayNode()) {
      PlanStep element = call(node.getArrayNode().getNode(), callees, List.of());
      return new PlanStep(node, RunWork.MAP, nothing, dependencies, List.of(element));
    }
    PlanStep call = call(node, callees, dependencies);
    boolean isLegacyMap = call.callee().getType().equals(MapSpec.LEGACY_TYPE);
    Optional<ArrayNode> array = isLegacyMap ? Optional.empty() : MapSpec.impliedBy(call.callee());
    if (!isLegacyMap && array.isEmpty()) {
      return call;
    }
    // The node's retries, timeout and caching are those of each element.
    Node.Builder map = node.toBuilder().clearMetadata();
    array.ifPresent(map::setArrayNode);
    return new PlanStep(map.build(), RunWork.MAP, nothing, dependencies, List.of(call));
  }

  private static PlanStep call(Node node, Callees callees, List<Integer> dependencies) {
    if (node.hasTaskNode()) {
      TaskTemplate task = callees.find(RunWork.TASK, node.getTaskNode().getReferenceId());
      RunWork work = task.getType().equals(ECHO_TYPE) ? RunWork.ECHO : RunWork.TASK;
      return new PlanStep(node, work, task, dependencies, List.of());
    }
    WorkflowNode target = node.getWorkflowNode();
    if (target.hasSubWorkflowRef()) {
      TaskTemplate workflow = callees.find(RunWork.WORKFLOW, target.getSubWorkflowRef());
      return new PlanStep(node, RunWork.WORKFLOW, workflow, dependencies, List.of());
    }
    if (target.hasLaunchplanRef()) {
      TaskTemplate plan = callees.find(RunWork.LAUNCH_PLAN, target.getLaunchplanRef());
      return new PlanStep(node, RunWork.LAUNCH_PLAN, plan, dependencies, List.of());
    }
    throw new IllegalArgumentException(
        "Node '%s' must be a task, a sub-workflow or a launch plan".formatted(node.getId()));
  }

  private List<Integer> dependenciesOf(Node node) {
    return Stream.concat(
            node.getUpstreamNodeIdsList().stream(),
            Bindings.mentions(node.getInputsList()).keySet().stream())
        .map(positions::get)
        .filter(Objects::nonNull)
        .distinct()
        .toList();
  }
}
