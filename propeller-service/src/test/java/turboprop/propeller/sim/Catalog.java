package turboprop.propeller.sim;

import com.google.protobuf.BoolValue;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.ApproveCondition;
import flyteidl.core.ArrayNode;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.BindingDataCollection;
import flyteidl.core.ComparisonExpression;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Identifier;
import flyteidl.core.IfElseBlock;
import flyteidl.core.Literal;
import flyteidl.core.LiteralType;
import flyteidl.core.Node;
import flyteidl.core.Operand;
import flyteidl.core.OutputReference;
import flyteidl.core.Parameter;
import flyteidl.core.ParameterMap;
import flyteidl.core.ResourceType;
import flyteidl.core.SignalCondition;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import flyteidl.core.Variable;
import flyteidl.core.WorkflowMetadata.OnFailurePolicy;
import flyteidl.core.WorkflowTemplate;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import turboprop.propeller.sim.Op.MapOver.Style;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.Times;
import turboprop.workflow.compiler.CalleeIds;
import turboprop.workflow.compiler.GraphLimits;
import turboprop.workflow.compiler.WorkflowCompiler;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Writes flows down as flytekit would, and remembers what each name in them stands for. */
final class Catalog {
  static final String FOLD = "fold";

  private static final LiteralType INTEGER = Types.simple(SimpleType.INTEGER);
  private static final LiteralType NONE = Types.simple(SimpleType.NONE);
  private static final LiteralType MAYBE_INTEGERS = Types.listOf(Types.unionOf(INTEGER, NONE));
  private static final TypedInterface PLAIN = signature(INTEGER, INTEGER);

  final Map<String, Op> tasks = new HashMap<>();
  final Map<String, Flow> launchPlans = new HashMap<>();
  final Map<String, Literal> answers = new HashMap<>();
  final Set<String> unregistered = new HashSet<>();

  CompiledWorkflowClosure compile(Flow flow) {
    Writer writer = new Writer();
    WorkflowTemplate template = writer.workflow(flow, Optional.empty());
    List<WorkflowTemplate> subs = List.copyOf(writer.subWorkflows.values());
    return WorkflowCompiler.compile(
        template.getId(),
        template,
        subs,
        List.copyOf(writer.templates.values()),
        interfaces(CalleeIds.of(template, subs).launchPlans()),
        GraphLimits.DEFAULT);
  }

  DynamicJobSpec futures(Flow flow, long x) {
    Writer writer = new Writer();
    WorkflowTemplate template = writer.workflow(flow, Optional.of(x));
    return DynamicJobSpec.newBuilder()
        .addAllNodes(template.getNodesList())
        .addAllOutputs(template.getOutputsList())
        .addAllTasks(writer.templates.values())
        .addAllSubworkflows(writer.subWorkflows.values())
        .build();
  }

  LaunchPlanInterfaces interfaces(List<Identifier> ids) {
    Parameter x = Parameter.newBuilder().setVar(variable(INTEGER)).setRequired(true).build();
    LaunchPlanInterfaces.Builder found = LaunchPlanInterfaces.newBuilder();
    for (Identifier id : ids) {
      if (!unregistered.contains(id.getName())) {
        found
            .addLaunchPlansBuilder()
            .setId(id)
            .setExpectedInputs(ParameterMap.newBuilder().putParameters("x", x))
            .setExpectedOutputs(PLAIN.getOutputs());
      }
    }
    return found.build();
  }

  private final class Writer {
    final Map<String, TaskTemplate> templates = new LinkedHashMap<>();
    final Map<String, WorkflowTemplate> subWorkflows = new LinkedHashMap<>();

    WorkflowTemplate workflow(Flow flow, Optional<Long> constantInput) {
      WorkflowTemplate.Builder workflow =
          WorkflowTemplate.newBuilder()
              .setId(id(ResourceType.WORKFLOW, flow.name()))
              .setInterface(PLAIN)
              .addOutputs(bind("o", data(new Ref.Output(flow.last().id()), constantInput)));
      flow.calls().forEach(call -> workflow.addNodes(node(call, constantInput)));
      flow.onFailure().ifPresent(call -> workflow.setFailureNode(node(call, constantInput)));
      if (flow.failsLate()) {
        workflow
            .getMetadataBuilder()
            .setOnFailure(OnFailurePolicy.FAIL_AFTER_EXECUTABLE_NODES_COMPLETE);
      }
      return workflow.build();
    }

    private Node.Builder node(Call call, Optional<Long> input) {
      Node.Builder node =
          Node.newBuilder()
              .setId(call.id())
              .setMetadata(call.metadata())
              .addAllUpstreamNodeIds(call.after());
      Op op = call.op();
      if (op instanceof Op.Sleep sleep) {
        node.getGateNodeBuilder().getSleepBuilder().setDuration(Times.proto(sleep.duration()));
      } else if (op instanceof Op.Signal signal) {
        signal.answer().ifPresent(answer -> answers.put(signal.id(), Literals.of(answer)));
        node.getGateNodeBuilder()
            .setSignal(
                SignalCondition.newBuilder()
                    .setSignalId(signal.id())
                    .setType(INTEGER)
                    .setOutputVariableName("o"));
      } else if (op instanceof Op.Approve approve) {
        answers.put(approve.id(), Literals.of(approve.answer()));
        node.addInputs(bind("o", data(call.x(), input)))
            .getGateNodeBuilder()
            .setApprove(ApproveCondition.newBuilder().setSignalId(approve.id()));
      } else if (op instanceof Op.Fold fold) {
        node.addInputs(bind("x", list(fold.values(), input)));
        calls(node, template(FOLD, op).setInterface(signature(MAYBE_INTEGERS, INTEGER)));
      } else if (op instanceof Op.MapOver map) {
        map(node.addInputs(bind("x", list(map.values(), input))), map);
      } else if (op instanceof Op.Branch branch) {
        node.addInputs(bind("x", data(call.x(), input)));
        node.getBranchNodeBuilder().setIfElse(ifElse(branch, input));
      } else {
        target(node.addInputs(bind("x", data(call.x(), input))), op);
      }
      return node;
    }

    private void target(Node.Builder node, Op op) {
      if (op instanceof Op.Sub sub) {
        WorkflowTemplate workflow = workflow(sub.flow(), Optional.empty());
        subWorkflows.put(sub.flow().name(), workflow);
        node.getWorkflowNodeBuilder().setSubWorkflowRef(workflow.getId());
      } else if (op instanceof Op.Child child) {
        launchPlans.put(child.flow().name(), child.flow());
        node.getWorkflowNodeBuilder()
            .setLaunchplanRef(id(ResourceType.LAUNCH_PLAN, child.flow().name()));
      } else if (op instanceof Op.Echo) {
        calls(node, template("echo", op).setType("echo"));
      } else {
        calls(node, task(op instanceof Op.Dynamic dynamic ? dynamic.body() : (Op.Task) op, op));
      }
    }

    private void map(Node.Builder node, Op.MapOver map) {
      Call element = map.element();
      Node.Builder inner = Node.newBuilder().setId(element.id()).setMetadata(element.metadata());
      if (map.style() == Style.REFERENCE) {
        target(inner, element.op());
      } else {
        TaskTemplate.Builder task =
            task((Op.Task) element.op(), element.op())
                .setInterface(signature(Types.listOf(INTEGER), MAYBE_INTEGERS));
        if (map.style() == Style.LEGACY) {
          Struct.Builder job =
              Struct.newBuilder()
                  .putFields(
                      "parallelism",
                      Value.newBuilder().setStringValue(String.valueOf(map.parallelism())).build())
                  .putFields(
                      "minSuccessRatio", Value.newBuilder().setNumberValue(map.ratio()).build());
          task.setType("container_array").setTaskTypeVersion(1).setCustom(job);
          calls(node.setMetadata(element.metadata()), task);
          return;
        }
        calls(inner, task);
      }
      node.setArrayNode(
          ArrayNode.newBuilder()
              .setNode(inner)
              .setParallelism(map.parallelism())
              .setMinSuccessRatio(map.ratio())
              .setIsOriginalSubNodeInterface(BoolValue.of(map.style() == Style.REFERENCE)));
    }

    private IfElseBlock.Builder ifElse(Op.Branch branch, Optional<Long> input) {
      IfElseBlock.Builder block = IfElseBlock.newBuilder();
      block
          .getCaseBuilder()
          .setThenNode(node(branch.small(), input))
          .getConditionBuilder()
          .getComparisonBuilder()
          .setOperator(ComparisonExpression.Operator.LT)
          .setLeftValue(Operand.newBuilder().setVar("x"))
          .setRightValue(
              Operand.newBuilder().setScalar(Literals.of(branch.threshold()).getScalar()));
      branch
          .large()
          .ifPresentOrElse(
              arm -> block.setElseNode(node(arm, input)),
              () -> block.getErrorBuilder().setMessage("too large"));
      return block;
    }

    private TaskTemplate.Builder task(Op.Task task, Op op) {
      TaskTemplate.Builder template = template(task.name(), op);
      template
          .getMetadataBuilder()
          .setDiscoverable(task.cache() != Op.Cache.OFF)
          .setDiscoveryVersion("1")
          .setCacheSerializable(task.cache() == Op.Cache.SERIALIZED);
      Variable error = variable(Types.unionOf(Types.simple(SimpleType.ERROR), NONE));
      template.getInterfaceBuilder().getInputsBuilder().putVariables("err", error);
      return template;
    }

    private TaskTemplate.Builder template(String name, Op op) {
      tasks.put(name, op);
      TaskTemplate.Builder template =
          TaskTemplate.newBuilder().setId(id(ResourceType.TASK, name)).setType("simulated");
      return template.setMetadata(TaskMetadata.getDefaultInstance()).setInterface(PLAIN);
    }

    private void calls(Node.Builder node, TaskTemplate.Builder task) {
      templates.put(task.getId().getName(), task.build());
      node.getTaskNodeBuilder().setReferenceId(task.getId());
    }
  }

  private static BindingData list(List<Ref> refs, Optional<Long> input) {
    if (refs.size() == 1 && refs.get(0) instanceof Ref.Elements elements) {
      return promise(elements.map(), "o");
    }
    BindingDataCollection.Builder list = BindingDataCollection.newBuilder();
    refs.forEach(ref -> list.addBindings(data(ref, input)));
    return BindingData.newBuilder().setCollection(list).build();
  }

  private static BindingData data(Ref ref, Optional<Long> input) {
    if (ref instanceof Ref.Output output) {
      return promise(output.node(), "o");
    }
    return (ref instanceof Ref.Constant constant ? Optional.of(constant.value()) : input)
        .map(value -> BindingData.newBuilder().setScalar(Literals.of(value).getScalar()).build())
        .orElseGet(() -> promise("", "x"));
  }

  private static BindingData promise(String node, String output) {
    return BindingData.newBuilder()
        .setPromise(OutputReference.newBuilder().setNodeId(node).setVar(output))
        .build();
  }

  private static Binding bind(String name, BindingData data) {
    return Binding.newBuilder().setVar(name).setBinding(data).build();
  }

  private static TypedInterface signature(LiteralType x, LiteralType o) {
    TypedInterface.Builder signature = TypedInterface.newBuilder();
    signature.getInputsBuilder().putVariables("x", variable(x));
    signature.getOutputsBuilder().putVariables("o", variable(o));
    return signature.build();
  }

  private static Variable variable(LiteralType type) {
    return Variable.newBuilder().setType(type).build();
  }

  private static Identifier id(ResourceType type, String name) {
    return Identifier.newBuilder()
        .setResourceType(type)
        .setProject("p")
        .setDomain("d")
        .setName(name)
        .setVersion("v1")
        .build();
  }
}
