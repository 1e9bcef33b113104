package turboprop.admin.catalog.registry;

import flyteidl.admin.LaunchPlanCreateRequest;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.Container;
import flyteidl.core.Identifier;
import flyteidl.core.LiteralType;
import flyteidl.core.Node;
import flyteidl.core.OutputReference;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskNode;
import flyteidl.core.TypedInterface;
import flyteidl.core.Variable;
import java.util.Map;
import turboprop.admin.testing.AdminClient;

/** Sound registration requests within one project, for a test to send as they are or to damage. */
public record Specs(String project, Map<String, LiteralType> inputs) {
  public static final String DOMAIN = "development";

  public Identifier id(ResourceType type, String name, String version) {
    return Identifier.newBuilder()
        .setResourceType(type)
        .setProject(project)
        .setDomain(DOMAIN)
        .setName(name)
        .setVersion(version)
        .build();
  }

  public TaskCreateRequest.Builder task(String name, String version) {
    var request = TaskCreateRequest.newBuilder().setId(id(ResourceType.TASK, name, version));
    request
        .getSpecBuilder()
        .getTemplateBuilder()
        .setType("python-task")
        .setMetadata(TaskMetadata.getDefaultInstance())
        .setInterface(signature())
        .setContainer(Container.newBuilder().setImage("image").addArgs("run"));
    return request;
  }

  /** A workflow that passes its inputs to the task "step", version 1. */
  public WorkflowCreateRequest.Builder workflow(String name, String version) {
    var request =
        WorkflowCreateRequest.newBuilder().setId(id(ResourceType.WORKFLOW, name, version));
    request.getSpecBuilder().getTemplateBuilder().setInterface(signature()).addNodes(node("n0"));
    return request;
  }

  public Node.Builder node(String id) {
    var node =
        Node.newBuilder()
            .setId(id)
            .setTaskNode(TaskNode.newBuilder().setReferenceId(id(ResourceType.TASK, "step", "1")));
    for (String input : inputs.keySet()) {
      node.addInputs(
          Binding.newBuilder()
              .setVar(input)
              .setBinding(
                  BindingData.newBuilder().setPromise(OutputReference.newBuilder().setVar(input))));
    }
    return node;
  }

  /** A launch plan of the workflow "flow", version 1. */
  public LaunchPlanCreateRequest.Builder plan(String name, String version) {
    return LaunchPlanCreateRequest.newBuilder()
        .setId(id(ResourceType.LAUNCH_PLAN, name, version))
        .setSpec(LaunchPlanSpec.newBuilder().setWorkflowId(id(ResourceType.WORKFLOW, "flow", "1")));
  }

  /** A new project that has the task "step" and the workflow "flow". */
  public static Specs registered(AdminClient client, Map<String, LiteralType> inputs) {
    var specs = new Specs(client.newProject(), inputs);
    client.admin().createTask(specs.task("step", "1").build());
    client.admin().createWorkflow(specs.workflow("flow", "1").build());
    return specs;
  }

  private TypedInterface signature() {
    var signature = TypedInterface.newBuilder();
    inputs.forEach(
        (name, type) ->
            signature
                .getInputsBuilder()
                .putVariables(name, Variable.newBuilder().setType(type).build()));
    return signature.build();
  }
}
