package turboprop.workflow.compiler;

import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.STRING;
import static turboprop.workflow.Samples.STRUCT;
import static turboprop.workflow.Samples.bind;
import static turboprop.workflow.Samples.compare;
import static turboprop.workflow.Samples.id;
import static turboprop.workflow.Samples.optional;
import static turboprop.workflow.Samples.promise;
import static turboprop.workflow.Samples.signature;
import static turboprop.workflow.Samples.task;
import static turboprop.workflow.Samples.variables;

import flyteidl.core.BindingData;
import flyteidl.core.BranchNode;
import flyteidl.core.ComparisonExpression.Operator;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.IfBlock;
import flyteidl.core.IfElseBlock;
import flyteidl.core.Literal;
import flyteidl.core.LiteralType;
import flyteidl.core.Node;
import flyteidl.core.Parameter;
import flyteidl.core.ParameterMap;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskNode;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypeStructure;
import flyteidl.core.Variable;
import flyteidl.core.WorkflowNode;
import flyteidl.core.WorkflowTemplate;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.ValidationException;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** A few registered tasks and a launch plan, and short ways to build workflows from them. */
final class Graphs {
  static final BindingData X = promise("", "x");
  static final LiteralType ROW =
      STRUCT.toBuilder()
          .setStructure(TypeStructure.newBuilder().putDataclassType("count", INT))
          .build();
  static final List<TaskTemplate> TASKS =
      List.of(
          task("inc", Map.of("x", INT), Map.of("o0", INT)),
          task("show", Map.of("x", optional(INT)), Map.of("o0", STRING)),
          task("sum", Map.of("x", Types.listOf(INT)), Map.of("o0", INT)),
          task(
              "either",
              Map.of("x", Types.unionOf(Types.listOf(INT), Types.listOf(STRING))),
              Map.of()),
          task("row", Map.of(), Map.of("o0", optional(ROW))));
  static final LaunchPlanInterfaces PLANS =
      LaunchPlanInterfaces.newBuilder()
          .addLaunchPlans(
              LaunchPlanInterfaces.Entry.newBuilder()
                  .setId(id(ResourceType.LAUNCH_PLAN, "plan"))
                  .setExpectedInputs(
                      ParameterMap.newBuilder()
                          .putParameters(
                              "x",
                              Parameter.newBuilder()
                                  .setVar(Variable.newBuilder().setType(INT))
                                  .setRequired(true)
                                  .build())
                          .putParameters(
                              "y",
                              Parameter.newBuilder()
                                  .setVar(Variable.newBuilder().setType(INT))
                                  .setDefault(Literals.of(1))
                                  .build()))
                  .setExpectedOutputs(variables(Map.of("o0", INT))))
          .build();

  private Graphs() {}

  /** Binds the data, if there is any, to the input {@code x}. */
  static Node.Builder node(String id, BindingData... x) {
    return Node.newBuilder()
        .setId(id)
        .addAllInputs(Stream.of(x).map(data -> bind("x", data)).toList());
  }

  static Node.Builder call(String id, String task, BindingData... x) {
    return node(id, x)
        .setTaskNode(TaskNode.newBuilder().setReferenceId(id(ResourceType.TASK, task)));
  }

  static Node.Builder launch(String id, String plan, BindingData... x) {
    return node(id, x)
        .setWorkflowNode(
            WorkflowNode.newBuilder().setLaunchplanRef(id(ResourceType.LAUNCH_PLAN, plan)));
  }

  static Node.Builder enter(String id, String subWorkflow) {
    return node(id, X)
        .setWorkflowNode(
            WorkflowNode.newBuilder().setSubWorkflowRef(id(ResourceType.WORKFLOW, subWorkflow)));
  }

  static Node.Builder branch(
      String id, BindingData x, Literal equalTo, Node.Builder then, Node.Builder otherwise) {
    return node(id, x)
        .setBranchNode(
            BranchNode.newBuilder()
                .setIfElse(
                    IfElseBlock.newBuilder()
                        .setCase(
                            IfBlock.newBuilder()
                                .setCondition(compare("x", Operator.EQ, equalTo))
                                .setThenNode(then))
                        .setElseNode(otherwise)));
  }

  static BindingData resultOf(String nodeId, Object... path) {
    return promise(nodeId, "o0", path);
  }

  /** Has one integer input, {@code x}, and no outputs. */
  static WorkflowTemplate workflow(String name, Node.Builder... nodes) {
    return WorkflowTemplate.newBuilder()
        .setId(id(ResourceType.WORKFLOW, name))
        .setInterface(signature(Map.of("x", INT), Map.of()))
        .addAllNodes(Stream.of(nodes).map(Node.Builder::build).toList())
        .build();
  }

  static CompiledWorkflowClosure compile(
      WorkflowTemplate primary, WorkflowTemplate... subWorkflows) {
    return WorkflowCompiler.compile(
        primary.getId(), primary, List.of(subWorkflows), TASKS, PLANS, GraphLimits.DEFAULT);
  }

  static List<String> problems(WorkflowTemplate primary, WorkflowTemplate... subWorkflows) {
    try {
      compile(primary, subWorkflows);
      return List.of();
    } catch (ValidationException e) {
      return e.problems();
    }
  }
}
