package turboprop.bench;

import com.google.protobuf.BoolValue;
import flyteidl.core.ArrayNode;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.BindingDataCollection;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.GateNode;
import flyteidl.core.Identifier;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralType;
import flyteidl.core.Node;
import flyteidl.core.OutputReference;
import flyteidl.core.Primitive;
import flyteidl.core.ResourceType;
import flyteidl.core.Scalar;
import flyteidl.core.SignalCondition;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskNode;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import flyteidl.core.Variable;
import flyteidl.core.VariableMap;
import flyteidl.core.WorkflowTemplate;
import java.util.stream.IntStream;

/** The workloads as Flyte workflows. */
final class Workflows {
  static final String PROJECT = "flytesnacks";
  static final String DOMAIN = "development";
  static final String TASK_TYPE = "increment";
  static final String DYNAMIC_TASK_TYPE = "spread";
  static final String SIGNAL = "go";
  static final String INPUT = "x";
  static final String OUTPUT = "o0";

  private static final String WORKFLOW_INPUTS = "start-node";
  private static final Identifier TASK = id(ResourceType.TASK, "increment");
  private static final Identifier CACHED_TASK = id(ResourceType.TASK, "cached_increment");
  private static final Identifier DYNAMIC_TASK = id(ResourceType.TASK, "spread");
  private static final LiteralType INTEGER =
      LiteralType.newBuilder().setSimple(SimpleType.INTEGER).build();
  private static final LiteralType INTEGERS =
      LiteralType.newBuilder().setCollectionType(INTEGER).build();

  private Workflows() {}

  static TaskTemplate increment() {
    return TaskTemplate.newBuilder()
        .setId(TASK)
        .setType(TASK_TYPE)
        .setMetadata(TaskMetadata.getDefaultInstance())
        .setInterface(takingAndGiving(INTEGER))
        .build();
  }

  static TaskTemplate cachedIncrement() {
    return increment().toBuilder()
        .setId(CACHED_TASK)
        .setMetadata(TaskMetadata.newBuilder().setDiscoverable(true).setDiscoveryVersion("1"))
        .build();
  }

  /** A dynamic task, which leaves {@link #graph} of its input. */
  static TaskTemplate spread() {
    return increment().toBuilder()
        .setId(DYNAMIC_TASK)
        .setType(DYNAMIC_TASK_TYPE)
        .setInterface(takingAndGiving(INTEGERS))
        .build();
  }

  static WorkflowTemplate chain(int steps) {
    return chain("chain", TASK, steps);
  }

  static WorkflowTemplate cachedChain(int steps) {
    return chain("cached_chain", CACHED_TASK, steps);
  }

  private static WorkflowTemplate chain(String name, Identifier task, int steps) {
    WorkflowTemplate.Builder workflow = workflow(name + steps, INTEGER);
    BindingData value = promise(WORKFLOW_INPUTS, INPUT);
    for (int i = 0; i < steps; i++) {
      workflow.addNodes(step("n" + i, task).addInputs(bind(INPUT, value)));
      value = promise("n" + i, OUTPUT);
    }
    return workflow.addOutputs(bind(OUTPUT, value)).build();
  }

  /** What flytekit makes of a map over a reference task. */
  static WorkflowTemplate fanout() {
    Binding elements = bind(INPUT, promise(WORKFLOW_INPUTS, INPUT));
    ArrayNode.Builder map =
        ArrayNode.newBuilder()
            .setNode(step("element", TASK).addInputs(elements))
            .setIsOriginalSubNodeInterface(BoolValue.of(true))
            .setDataMode(ArrayNode.DataMode.INDIVIDUAL_INPUT_FILES);
    return workflow("fanout", INTEGERS)
        .addNodes(Node.newBuilder().setId("n0").setArrayNode(map).addInputs(elements))
        .addOutputs(bind(OUTPUT, promise("n0", OUTPUT)))
        .build();
  }

  static WorkflowTemplate dynamic() {
    return workflow("dynamic", INTEGERS)
        .addNodes(step("n0", DYNAMIC_TASK).addInputs(bind(INPUT, promise(WORKFLOW_INPUTS, INPUT))))
        .addOutputs(bind(OUTPUT, promise("n0", OUTPUT)))
        .build();
  }

  /** A node for each of the numbers, none of which waits for another. */
  static DynamicJobSpec graph(Literal numbers) {
    DynamicJobSpec.Builder graph = DynamicJobSpec.newBuilder().addTasks(increment());
    BindingDataCollection.Builder results = BindingDataCollection.newBuilder();
    for (Literal number : numbers.getCollection().getLiteralsList()) {
      String id = "dn" + graph.getNodesCount();
      BindingData value = BindingData.newBuilder().setScalar(number.getScalar()).build();
      graph.addNodes(step(id, TASK).addInputs(bind(INPUT, value)));
      results.addBindings(promise(id, OUTPUT));
    }
    return graph
        .setMinSuccesses(graph.getNodesCount())
        .addOutputs(bind(OUTPUT, BindingData.newBuilder().setCollection(results).build()))
        .build();
  }

  /** Waits for a signal, and gives its value. */
  static WorkflowTemplate gate() {
    SignalCondition.Builder signal =
        SignalCondition.newBuilder()
            .setSignalId(SIGNAL)
            .setType(INTEGER)
            .setOutputVariableName(OUTPUT);
    return workflow("gate", INTEGER)
        .addNodes(
            Node.newBuilder().setId("n0").setGateNode(GateNode.newBuilder().setSignal(signal)))
        .addOutputs(bind(OUTPUT, promise("n0", OUTPUT)))
        .build();
  }

  static Literal range(int from, int size) {
    LiteralCollection.Builder elements = LiteralCollection.newBuilder();
    IntStream.range(from, from + size).mapToObj(Workflows::literal).forEach(elements::addLiterals);
    return Literal.newBuilder().setCollection(elements).build();
  }

  static int[] numbers(Literal list) {
    return list.getCollection().getLiteralsList().stream().mapToInt(Workflows::number).toArray();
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

  private static Node.Builder step(String id, Identifier task) {
    return Node.newBuilder().setId(id).setTaskNode(TaskNode.newBuilder().setReferenceId(task));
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
