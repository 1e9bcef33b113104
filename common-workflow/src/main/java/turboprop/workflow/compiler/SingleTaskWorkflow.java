package turboprop.workflow.compiler;

import flyteidl.core.Binding;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Identifier;
import flyteidl.core.Node;
import flyteidl.core.NodeMetadata;
import flyteidl.core.ResourceType;
import flyteidl.core.RetryStrategy;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskNode;
import flyteidl.core.TaskTemplate;
import flyteidl.core.VariableMap;
import flyteidl.core.WorkflowTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.ids.Ids;

/** The workflow of one node through which a task is executed by itself. */
public final class SingleTaskWorkflow {
  /** Starts the name of every generated workflow and launch plan. */
  public static final String NAME_PREFIX = ".flytegen.";

  private static final RetryStrategy DEFAULT_RETRIES =
      RetryStrategy.newBuilder().setRetries(3).build();

  private SingleTaskWorkflow() {}

  public static Identifier workflowId(Identifier task) {
    return generatedId(task, ResourceType.WORKFLOW);
  }

  public static Identifier launchPlanId(Identifier task) {
    return generatedId(task, ResourceType.LAUNCH_PLAN);
  }

  /** Takes a registered task. The workflow has the task's interface. */
  public static CompiledWorkflowClosure compile(TaskTemplate task) {
    String nodeId = Ids.singleTaskNode(task.getId().getName());
    WorkflowTemplate template =
        WorkflowTemplate.newBuilder()
            .setInterface(task.getInterface())
            .addNodes(
                Node.newBuilder()
                    .setId(nodeId)
                    .setMetadata(metadata(task))
                    .setTaskNode(TaskNode.newBuilder().setReferenceId(task.getId()))
                    .addAllInputs(passOn(task.getInterface().getInputs(), Ids.START_NODE)))
            .addAllOutputs(passOn(task.getInterface().getOutputs(), nodeId))
            .build();
    return WorkflowCompiler.compile(
        workflowId(task.getId()),
        template,
        List.of(),
        List.of(task),
        LaunchPlanInterfaces.getDefaultInstance(),
        GraphLimits.DEFAULT);
  }

  private static NodeMetadata metadata(TaskTemplate task) {
    TaskMetadata declared = task.getMetadata();
    NodeMetadata.Builder metadata =
        NodeMetadata.newBuilder()
            .setName(task.getId().getName())
            .setRetries(declared.hasRetries() ? declared.getRetries() : DEFAULT_RETRIES);
    if (declared.hasTimeout()) {
      metadata.setTimeout(declared.getTimeout());
    }
    if (declared.hasInterruptible()) {
      metadata.setInterruptible(declared.getInterruptible());
    }
    return metadata.build();
  }

  private static List<Binding> passOn(VariableMap variables, String fromNode) {
    List<Binding> bindings = new ArrayList<>();
    for (String name : new TreeSet<>(variables.getVariablesMap().keySet())) {
      Binding.Builder binding = Binding.newBuilder().setVar(name);
      binding.getBindingBuilder().getPromiseBuilder().setNodeId(fromNode).setVar(name);
      bindings.add(binding.build());
    }
    return bindings;
  }

  private static Identifier generatedId(Identifier task, ResourceType type) {
    return task.toBuilder().setResourceType(type).setName(NAME_PREFIX + task.getName()).build();
  }
}
