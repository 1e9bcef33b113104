package turboprop.workflow.compiler;

import flyteidl.core.Alias;
import flyteidl.core.ArrayNode;
import flyteidl.core.GateNode;
import flyteidl.core.IfElseBlock;
import flyteidl.core.LiteralType;
import flyteidl.core.Node;
import flyteidl.core.SignalCondition;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import turboprop.workflow.Times;
import turboprop.workflow.binding.Bindings;
import turboprop.workflow.compiler.ErrorReport.Code;
import turboprop.workflow.types.Types;

/** Checks a node of any kind, and works out the types of its outputs. */
record NodeChecks(
    CalleeSignatures definitions, BindingChecks bindings, ErrorReport workflowReport) {
  /** The outputs as other nodes see them. Empty if a reported problem leaves them unknown. */
  Optional<Map<String, LiteralType>> check(Node node) {
    ErrorReport report = workflowReport.at(node);
    checkTimeout(node, report);
    Optional<Map<String, LiteralType>> outputs =
        switch (node.getTargetCase()) {
          case TASK_NODE, WORKFLOW_NODE, TARGET_NOT_SET ->
              call(node, definitions.calledBy(node, report), report);
          case ARRAY_NODE -> call(node, arraySignature(node.getArrayNode(), report), report);
          case BRANCH_NODE -> branch(node, report);
          case GATE_NODE -> gate(node, report);
        };
    return outputs.map(types -> aliased(types, node.getOutputAliasesList(), report));
  }

  private Optional<Map<String, LiteralType>> call(
      Node node, Optional<Signature> callee, ErrorReport report) {
    callee.ifPresent(signature -> bindings.check(node.getInputsList(), signature, "input", report));
    return callee.map(Signature::outputs);
  }

  /**
   * The signature of a map. flytekit registers a mapped Python task with list types already.
   * Anything else has the types of one element, which must be turned into lists.
   */
  private Optional<Signature> arraySignature(ArrayNode array, ErrorReport report) {
    Node element = array.getNode();
    boolean isLaunchPlan = element.getWorkflowNode().hasLaunchplanRef();
    if (!element.hasTaskNode() && !isLaunchPlan) {
      report.add(Code.INVALID_VALUE, "only a task or a launch plan can be mapped");
      return Optional.empty();
    }
    if (!(array.getMinSuccessRatio() >= 0 && array.getMinSuccessRatio() <= 1)) {
      report.add(
          Code.INVALID_VALUE,
          "min_success_ratio must be from 0 to 1, got " + array.getMinSuccessRatio());
    }
    checkTimeout(element, report);
    boolean takesOneElement = isLaunchPlan || array.getIsOriginalSubNodeInterface().getValue();
    return definitions
        .calledBy(element, report)
        .map(signature -> takesOneElement ? signature.mapped(array) : signature);
  }

  private Optional<Map<String, LiteralType>> branch(Node node, ErrorReport report) {
    IfElseBlock block = node.getBranchNode().getIfElse();
    bindings
        .infer(node.getInputsList(), report)
        .map(inputs -> new ConditionChecks(inputs, report))
        .ifPresent(
            conditions ->
                InnerNodes.cases(block)
                    .forEach(ifBlock -> conditions.check(ifBlock.getCondition())));
    if (!block.hasElseNode() && !block.hasError()) {
      report.add(Code.VALUE_REQUIRED, "a branch needs an else node or an error");
    }
    List<Node> arms = InnerNodes.arms(node);
    List<Map<String, LiteralType>> outputs = new ArrayList<>();
    arms.forEach(arm -> check(arm).ifPresent(outputs::add));
    return outputs.size() == arms.size() ? Optional.of(shared(outputs, report)) : Optional.empty();
  }

  private static Map<String, LiteralType> shared(
      List<Map<String, LiteralType>> arms, ErrorReport report) {
    Map<String, LiteralType> shared = new TreeMap<>(arms.get(0));
    arms.forEach(arm -> shared.keySet().retainAll(arm.keySet()));
    shared.forEach(
        (name, type) ->
            arms.stream()
                .map(arm -> arm.getOrDefault(name, type))
                .filter(other -> !Types.haveSameStructure(type, other))
                .findFirst()
                .ifPresent(
                    other ->
                        report.add(
                            Code.MISMATCHING_TYPES,
                            "output '%s' is %s in one arm and %s in another"
                                .formatted(name, Types.describe(type), Types.describe(other)))));
    return shared;
  }

  private Optional<Map<String, LiteralType>> gate(Node node, ErrorReport report) {
    GateNode gate = node.getGateNode();
    Optional<Map<String, LiteralType>> inputs = bindings.infer(node.getInputsList(), report);
    return switch (gate.getConditionCase()) {
      case APPROVE -> {
        require(
            !gate.getApprove().getSignalId().isEmpty(), "an approval needs a signal id", report);
        yield inputs;
      }
      case SIGNAL -> {
        SignalCondition signal = gate.getSignal();
        boolean isComplete =
            !signal.getSignalId().isEmpty()
                && !signal.getOutputVariableName().isEmpty()
                && Types.isComplete(signal.getType());
        require(isComplete, "a signal needs an id, a type and an output name", report);
        yield isComplete
            ? Optional.of(Map.of(signal.getOutputVariableName(), signal.getType()))
            : Optional.empty();
      }
      case SLEEP -> {
        if (!Times.isValid(gate.getSleep().getDuration())) {
          report.add(Code.INVALID_VALUE, "the sleep is longer than 10,000 years");
        }
        yield Optional.of(Map.of());
      }
      case CONDITION_NOT_SET -> {
        report.add(Code.VALUE_REQUIRED, "the gate does not say what to wait for");
        yield Optional.empty();
      }
    };
  }

  private static Map<String, LiteralType> aliased(
      Map<String, LiteralType> outputs, List<Alias> aliases, ErrorReport report) {
    Set<String> renamed = new HashSet<>();
    for (Alias alias : aliases) {
      if (!outputs.containsKey(alias.getVar())) {
        report.add(
            Code.VARIABLE_NAME_NOT_FOUND,
            "there is no output '%s' to rename".formatted(alias.getVar()));
      } else if (!renamed.add(alias.getVar())) {
        report.add(Code.DUPLICATE_ALIAS, "output '%s' is renamed twice".formatted(alias.getVar()));
      }
    }
    Map<String, LiteralType> aliased = Bindings.aliased(outputs, aliases);
    if (aliased.size() < outputs.size()) {
      report.add(Code.DUPLICATE_ALIAS, "aliases give two outputs the same name");
    }
    return aliased;
  }

  private static void checkTimeout(Node node, ErrorReport report) {
    if (!Times.isValid(node.getMetadata().getTimeout())) {
      report.add(Code.INVALID_VALUE, "the timeout is longer than 10,000 years");
    }
  }

  private static void require(boolean condition, String problem, ErrorReport report) {
    if (!condition) {
      report.add(Code.VALUE_REQUIRED, problem);
    }
  }
}
