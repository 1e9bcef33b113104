package turboprop.bench;

import com.google.protobuf.BoolValue;
import flyteidl.core.ArrayNode;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.LiteralType;
import flyteidl.core.Node;
import flyteidl.core.OutputReference;
import flyteidl.core.Primitive;
import flyteidl.core.ResourceType;
import flyteidl.core.Scalar;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskNode;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import flyteidl.core.Variable;
import flyteidl.core.VariableMap;
import flyteidl.core.WorkflowTemplate;

/** The workloads as Flyte workflows. */
final class Workflows {
  static final String PROJECT = "flytesnacks";
  static final String DOMAIN = "development";
  static final String TASK_TYPE = "increment";
  static final String INPUT = "x";
  static final String OUTPUT = "o0";

  private static final String WORKFLOW_INPUTS = "start-node";
  private static final Identifier TASK = id(ResourceType.TASK, "increment");
  private static final LiteralType INTEGER =
      LiteralType.newBuilder().setSimple(SimpleType.INTEGER).build();

  private Workflows() {}

  static TaskTemplate increment() {
    return TaskTemplate.newBuilder()
        .setId(TASK)
        .setType(TASK_TYPE)
        .setMetadata(TaskMetadata.getDefaultInstance())
        .setInterface(takingAndGiving(INTEGER))
        .build();
  }

  static WorkflowTemplate chain(int steps) {
    WorkflowTemplate.Builder workflow = workflow("chain" + steps, INTEGER);
    BindingData value = promise(WORKFLOW_INPUTS, INPUT);
    for (int i = 0; i < steps; i++) {
      workflow.addNodes(step("n" + i).addInputs(bind(INPUT, value)));
      value = promise("n" + i, OUTPUT);
    }
    return workflow.addOutputs(bind(OUTPUT, value)).build();
  }

  /** What flytekit makes of a map over a reference task. */
  static WorkflowTemplate fanout() {
    Binding elements = bind(INPUT, promise(WORKFLOW_INPUTS, INPUT));
    ArrayNode.Builder map =
        ArrayNode.newBuilder()
            .setNode(step("element").addInputs(elements))
            .setIsOriginalSubNodeInterface(BoolValue.of(true))
            .setDataMode(ArrayNode.DataMode.INDIVIDUAL_INPUT_FILES);
    return workflow("fanout", LiteralType.newBuilder().setCollectionType(INTEGER).build())
        .addNodes(Node.newBuilder().setId("n0").setArrayNode(map).addInputs(elements))
        .addOutputs(bind(OUTPUT, promise("n0", OUTPUT)))
        .build();
  }

  static Literal literal(int number) {
    Primitive.Builder primitive = Primitive.newBuilder().setInteger(number);
    return Literal.newBuilder().setScalar(Scalar.newBuilder().setPrimitive(primitive)).build();
  }

  static int number(Literal literal) {
    return Math.toIntExact(literal.getScalar().getPrimitive().getInteger());
  }

  static Identifier id(ResourceType type, String name) {
    return Identifier.newBuilder()
        .setResourceType(type)
        .setProject(PROJECT)
        .setDomain(DOMAIN)
        .setName("bench." + name)
        .setVersion("1")
        .build();
  }

  private static WorkflowTemplate.Builder workflow(String name, LiteralType type) {
    return WorkflowTemplate.newBuilder()
        .setId(id(ResourceType.WORKFLOW, name))
        .setInterface(takingAndGiving(type));
  }

  private static Node.Builder step(String id) {
    return Node.newBuilder().setId(id).setTaskNode(TaskNode.newBuilder().setReferenceId(TASK));
  }

  private static TypedInterface takingAndGiving(LiteralType type) {
    Variable variable = Variable.newBuilder().setType(type).build();
    return TypedInterface.newBuilder()
        .setInputs(VariableMap.newBuilder().putVariables(INPUT, variable))
        .setOutputs(VariableMap.newBuilder().putVariables(OUTPUT, variable))
        .build();
  }

  private static BindingData promise(String node, String variable) {
    OutputReference.Builder output = OutputReference.newBuilder().setNodeId(node).setVar(variable);
    return BindingData.newBuilder().setPromise(output).build();
  }

  private static Binding bind(String variable, BindingData value) {
    return Binding.newBuilder().setVar(variable).setBinding(value).build();
  }
}
