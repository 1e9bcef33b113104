package turboprop.workflow.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.STRING;
import static turboprop.workflow.Samples.alias;
import static turboprop.workflow.Samples.bind;
import static turboprop.workflow.Samples.collection;
import static turboprop.workflow.Samples.constant;
import static turboprop.workflow.Samples.id;
import static turboprop.workflow.Samples.promise;
import static turboprop.workflow.Samples.signature;
import static turboprop.workflow.Samples.task;
import static turboprop.workflow.compiler.Graphs.PLANS;
import static turboprop.workflow.compiler.Graphs.TASKS;
import static turboprop.workflow.compiler.Graphs.X;
import static turboprop.workflow.compiler.Graphs.branch;
import static turboprop.workflow.compiler.Graphs.call;
import static turboprop.workflow.compiler.Graphs.compile;
import static turboprop.workflow.compiler.Graphs.enter;
import static turboprop.workflow.compiler.Graphs.launch;
import static turboprop.workflow.compiler.Graphs.node;
import static turboprop.workflow.compiler.Graphs.problems;
import static turboprop.workflow.compiler.Graphs.resultOf;
import static turboprop.workflow.compiler.Graphs.workflow;

import com.google.protobuf.BoolValue;
import flyteidl.core.ApproveCondition;
import flyteidl.core.ArrayNode;
import flyteidl.core.CompiledWorkflow;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.ConnectionSet;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.GateNode;
import flyteidl.core.Identifier;
import flyteidl.core.KeyValuePair;
import flyteidl.core.Literal;
import flyteidl.core.Node;
import flyteidl.core.ResourceType;
import flyteidl.core.SignalCondition;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowTemplate;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import turboprop.workflow.types.Literals;

class WorkflowCompilerTest {
  private static final Literal ONE = Literals.of(1);

  @Test
  void addsSystemNodesAndEdgesAndRenamesArms() {
    CompiledWorkflow compiled =
        compile(
                workflow(
                    "wf",
                    call("n0", "inc", X),
                    branch(
                        "n1",
                        X,
                        ONE,
                        call("n0", "inc", resultOf("n0")),
                        call("n1", "inc", constant(ONE))),
                    call("n2", "inc", resultOf("n1"))))
            .getPrimary();

    assertThat(compiled.getTemplate().getNodesList())
        .extracting(Node::getId)
        .containsExactly("start-node", "end-node", "n0", "n1", "n2");
    assertThat(InnerNodes.arms(compiled.getTemplate().getNodes(3)))
        .extracting(Node::getId)
        .containsExactly("n1-n0", "n1-n1");
    assertThat(compiled.getTemplate().getNodes(2))
        .isEqualTo(call("n0", "inc", promise("start-node", "x")).build());
    assertThat(edges(compiled.getConnections().getUpstreamMap()))
        .isEqualTo("{end-node=[n0, n2], n0=[start-node], n1=[start-node], n1-n0=[n0], n2=[n1]}");
    assertThat(edges(compiled.getConnections().getDownstreamMap()))
        .isEqualTo("{n0=[end-node], n1=[n2], n2=[end-node], start-node=[n0, n1]}");
  }

  @Test
  void holdsAllThatCanBeReachedAndNoMore() {
    WorkflowTemplate primary =
        workflow("wf", enter("n0", "sub")).toBuilder()
            .setFailureNode(call("fn0", "show", X))
            .build();
    WorkflowTemplate sub =
        workflow("sub", branch("n0", X, ONE, call("n0", "inc", X), launch("n1", "plan", X)));
    WorkflowTemplate unused = workflow("unused", call("n0", "unregistered"));

    CompiledWorkflowClosure closure = compile(primary, unused, sub);

    assertThat(closure.getTasksList())
        .extracting(task -> task.getTemplate().getId().getName())
        .containsExactly("inc", "show");
    assertThat(closure.getLaunchPlans(0).getTemplate().getInterface())
        .isEqualTo(signature(Map.of("x", INT, "y", INT), Map.of("o0", INT)));
    assertThat(CalleeIds.of(primary, List.of(unused, sub)))
        .isEqualTo(
            new CalleeIds(
                List.of(id(ResourceType.TASK, "inc"), id(ResourceType.TASK, "show")),
                List.of(id(ResourceType.LAUNCH_PLAN, "plan"))));
  }

  @Test
  void theOrderOfSetsDoesNotMakeADifferentWorkflow() {
    Function<List<String>, CompiledWorkflowClosure> after =
        ids ->
            compile(
                workflow(
                    "wf",
                    call("a", "row"),
                    call("b", "row"),
                    call("c", "row").addAllUpstreamNodeIds(ids)));
    assertThat(after.apply(List.of("a", "b")))
        .isEqualTo(after.apply(List.of("b", "a")))
        .isNotEqualTo(after.apply(List.of("a")));
  }

  static Stream<WorkflowTemplate> sound() {
    var approval =
        GateNode.newBuilder().setApprove(ApproveCondition.newBuilder().setSignalId("ok"));
    var signal =
        GateNode.newBuilder()
            .setSignal(
                SignalCondition.newBuilder()
                    .setSignalId("n")
                    .setType(INT)
                    .setOutputVariableName("o0"));
    return Stream.of(
        workflow("optional input left out", call("a", "show")),
        workflow("variant chosen by elements", call("a", "either", collection(X, constant(ONE)))),
        workflow(
            "alias",
            call("a", "inc", X).addOutputAliases(alias("o0", "n")),
            call("b", "inc", promise("a", "n"))),
        workflow(
            "is none",
            call("a", "row"),
            branch("b", resultOf("a"), Literals.none(), call("n0", "row"), call("n1", "row"))),
        workflow(
            "field in a condition",
            call("a", "row"),
            branch("b", resultOf("a", "count"), ONE, call("n0", "row"), call("n1", "row"))),
        workflow(
            "approved field, listed late",
            call("c", "inc", promise("b", "x")),
            node("b", resultOf("a", "count")).setGateNode(approval),
            call("a", "row")),
        workflow("signal", node("a").setGateNode(signal), call("b", "inc", resultOf("a"))),
        workflow(
            "mapped launch plan",
            node("a", collection(X))
                .addInputs(bind("y", X))
                .setArrayNode(
                    ArrayNode.newBuilder().setNode(launch("n0", "plan")).addBoundInputs("y")),
            call("b", "sum", resultOf("a"))),
        workflow("mapped reference task", mapped(1), call("b", "inc", promise("a", "[3].o0"))),
        workflow(
            "mapped Python task",
            node("a", collection(X))
                .setArrayNode(ArrayNode.newBuilder().setNode(call("n0", "sum")))));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("sound")
  void accepts(WorkflowTemplate workflow) {
    assertThat(problems(workflow)).as(workflow.getId().getName()).isEmpty();
  }

  static Stream<Arguments> broken() {
    return Stream.of(
        refused("the workflow has no nodes [NoNodesFound]"),
        refused("a node has no id [ValueRequired]", call("", "row")),
        refused("node 'a': the node does not say what to run [ValueRequired]", node("a")),
        refused(
            "node 'a': another node has the same id [DuplicateId]",
            call("a", "row"),
            call("a", "row")),
        refused(
            "node 'end-node': another node has the same id [DuplicateId]", call("end-node", "row")),
        refused(
            "node 'a': task p/d/gone@v is not registered [TaskReferenceNotFound]",
            call("a", "gone"),
            call("b", "inc", resultOf("a"))),
        refused(
            "node 'a': launch plan p/d/gone@v is not registered [WorkflowReferenceNotFound]",
            launch("a", "gone")),
        refused(
            "node 'a': there is no node 'z' to wait for [NodeReferenceNotFound]",
            call("a", "inc", resultOf("z"))),
        refused(
            "node 'a': the workflow has no input 'y' [VariableNameNotFound]",
            call("a", "inc", promise("", "y"))),
        refused(
            "node 'a': there is no input 'x' to bind [VariableNameNotFound]", call("a", "row", X)),
        refused(
            "node 'a': input 'x' is bound twice [ParameterBoundMoreThanOnce]",
            call("a", "inc", X, X)),
        refused("node 'a': input 'x' is not bound [ParameterNotBound]", call("a", "either")),
        refused("node 'a': input 'x' is not bound [ParameterNotBound]", launch("a", "plan")),
        refused(
            "node 'b': input 'x' must be integer, got string from a.o0 [MismatchingTypes]",
            call("a", "show"),
            call("b", "inc", resultOf("a"))),
        refused(
            "node 'a': input 'x'[1] must be integer, got none [MismatchingTypes]",
            call("a", "sum", collection(X, constant(Literals.none())))),
        refused(
            "node 'a': input 'x' must be list[integer] | list[string], got list[none], which fits more than one variant [AmbiguousBindingUnionValue]",
            call("a", "either", collection())),
        refused(
            "node 'b': there is no a.o0['size'] in struct | none [FieldNotFound]",
            call("a", "row"),
            call("b", "inc", resultOf("a", "size"))),
        refused(
            "node 'b': input 'x' must be list[integer], got list[integer | none] from a.o0 [MismatchingTypes]",
            mapped(0.5f),
            call("b", "sum", resultOf("a"))),
        refused(
            "node 'a': min_success_ratio must be from 0 to 1, got NaN [InvalidValue]",
            mapped(Float.NaN)),
        refused(
            "node 'a': there is no output 'o1' to rename [VariableNameNotFound]",
            call("a", "row").addOutputAliases(alias("o1", "b"))),
        refused(
            "node 'a': cannot compare integer with float using EQ [MismatchingTypes]",
            branch("a", X, Literals.of(1.0), call("n0", "row"), call("n1", "row"))),
        refused(
            "node 'a': output 'o0' is integer in one arm and string in another [MismatchingTypes]",
            branch("a", X, ONE, call("n0", "inc", X), call("n1", "show"))),
        refused(
            "node 'a': it waits for itself: a <- b <- a [CycleDetected]",
            call("c", "inc", resultOf("a")),
            call("a", "inc", resultOf("b")),
            call("b", "inc", resultOf("a"))),
        refused(
            "node 'a': it waits for itself: a <- b <- a [CycleDetected]",
            branch("a", X, ONE, call("n0", "inc", resultOf("b")), call("n1", "inc", X)),
            call("b", "inc", resultOf("a"))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("broken")
  void reportsEachMistakeOnce(String problem, WorkflowTemplate workflow) {
    assertThat(problems(workflow)).containsExactly(problem);
  }

  @Test
  void reportsOutputsHandlersAndSubWorkflowsTogether() {
    WorkflowTemplate primary =
        workflow("wf", call("a", "inc", X), enter("b", "sub")).toBuilder()
            .setInterface(signature(Map.of("x", INT), Map.of("result", INT)))
            .setFailureNode(call("fn0", "inc", resultOf("a")))
            .build();
    assertThat(problems(primary, workflow("sub", call("n0", "inc"))))
        .containsExactly(
            "node 'fn0': a failure handler can use only the workflow's inputs, not node 'a' [InvalidValue]",
            "node 'end-node': output 'result' is not bound [ParameterNotBound]",
            "sub-workflow 'sub': node 'n0': input 'x' is not bound [ParameterNotBound]");
  }

  @Test
  void subWorkflowsMayNotRecurseOrShareAnId() {
    WorkflowTemplate primary = workflow("wf", enter("n0", "a"));
    assertThat(
            problems(primary, workflow("a", enter("n0", "b")), workflow("b", enter("back", "a"))))
        .containsExactly("node 'back': sub-workflow p/d/a@v calls itself [CycleDetected]");
    assertThat(
            problems(primary, workflow("a", call("n0", "row")), workflow("a", call("n1", "row"))))
        .containsExactly("two different sub-workflows have the id p/d/a@v [DuplicateId]");
  }

  @Test
  @SuppressWarnings("deprecation") // Container config is deprecated, and still inherited.
  void aDynamicGraphHasItsTasksOutputsAndConfig() {
    KeyValuePair setting = KeyValuePair.newBuilder().setKey("queue").setValue("fast").build();
    TaskTemplate.Builder parent = task("parent", Map.of("n", INT), Map.of("o0", INT)).toBuilder();
    parent.getContainerBuilder().addConfig(setting);
    DynamicJobSpec spec =
        DynamicJobSpec.newBuilder()
            .addNodes(call("dn0", "inc", constant(ONE)))
            .addNodes(launch("dn1", "plan", resultOf("dn0")))
            .addOutputs(bind("o0", resultOf("dn1")))
            .addAllTasks(TASKS)
            .build();
    Identifier id = id(ResourceType.WORKFLOW, "dynamic_n0");

    CompiledWorkflowClosure closure =
        WorkflowCompiler.compileDynamic(id, spec, parent.build(), PLANS, GraphLimits.DEFAULT);

    assertThat(CalleeIds.of(spec))
        .isEqualTo(new CalleeIds(List.of(), List.of(id(ResourceType.LAUNCH_PLAN, "plan"))));
    assertThat(closure.getPrimary().getTemplate().getInterface())
        .isEqualTo(signature(Map.of(), Map.of("o0", INT)));
    assertThat(closure.getTasks(0).getTemplate().getContainer().getConfigList())
        .containsExactly(setting);
    assertThatThrownBy(
            () ->
                WorkflowCompiler.compileDynamic(
                    id,
                    spec,
                    task("parent", Map.of(), Map.of("o0", STRING)),
                    PLANS,
                    GraphLimits.DEFAULT))
        .hasMessage(
            "Cannot compile workflow p/d/dynamic_n0@v: node 'end-node': output 'o0' must be string, got integer from dn1.o0 [MismatchingTypes]");
  }

  private static Node.Builder mapped(float minSuccessRatio) {
    return node("a", collection(X))
        .setArrayNode(
            ArrayNode.newBuilder()
                .setNode(call("n0", "inc"))
                .setIsOriginalSubNodeInterface(BoolValue.of(true))
                .setMinSuccessRatio(minSuccessRatio));
  }

  private static Arguments refused(String problem, Node.Builder... nodes) {
    return arguments(problem, workflow("wf", nodes));
  }

  private static String edges(Map<String, ConnectionSet.IdList> connections) {
    Map<String, List<String>> edges = new TreeMap<>();
    connections.forEach((id, others) -> edges.put(id, List.copyOf(others.getIdsList())));
    return edges.toString();
  }
}
