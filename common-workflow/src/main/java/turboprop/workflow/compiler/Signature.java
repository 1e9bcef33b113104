package turboprop.workflow.compiler;

import flyteidl.core.ArrayNode;
import flyteidl.core.LiteralType;
import flyteidl.core.SimpleType;
import flyteidl.core.TypedInterface;
import flyteidl.core.VariableMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.types.Types;

/** The inputs and outputs of a task, sub-workflow or launch plan, and which inputs are required. */
record Signature(
    Map<String, LiteralType> inputs, List<String> required, Map<String, LiteralType> outputs) {

  static Signature of(TypedInterface declared) {
    Map<String, LiteralType> inputs = types(declared.getInputs());
    List<String> required =
        inputs.entrySet().stream()
            .filter(input -> !Types.isOptional(input.getValue()))
            .map(Map.Entry::getKey)
            .toList();
    return new Signature(inputs, required, types(declared.getOutputs()));
  }

  /** Fixed inputs are not among a launch plan's expected ones, so they cannot be bound. */
  static Signature of(LaunchPlanInterfaces.Entry plan) {
    Map<String, LiteralType> inputs = new TreeMap<>();
    List<String> required = new ArrayList<>();
    new TreeMap<>(plan.getExpectedInputs().getParametersMap())
        .forEach(
            (name, parameter) -> {
              inputs.put(name, parameter.getVar().getType());
              if (!parameter.hasDefault()) {
                required.add(name);
              }
            });
    return new Signature(inputs, required, types(plan.getExpectedOutputs()));
  }

  /** The signature of a map over this: lists, except for inputs that go whole to each element. */
  Signature mapped(ArrayNode array) {
    Set<String> whole = Set.copyOf(array.getBoundInputsList());
    Map<String, LiteralType> listInputs = new TreeMap<>(inputs);
    listInputs.replaceAll((name, type) -> whole.contains(name) ? type : Types.listOf(type));
    boolean mayHaveGaps = array.hasMinSuccessRatio() && array.getMinSuccessRatio() < 1;
    Map<String, LiteralType> listOutputs = new TreeMap<>(outputs);
    listOutputs.replaceAll(
        (name, type) ->
            Types.listOf(mayHaveGaps ? Types.unionOf(type, Types.simple(SimpleType.NONE)) : type));
    return new Signature(listInputs, required, listOutputs);
  }

  static List<String> problems(TypedInterface declared) {
    return Stream.concat(
            problems("input", declared.getInputs()), problems("output", declared.getOutputs()))
        .toList();
  }

  private static Stream<String> problems(String kind, VariableMap variables) {
    return types(variables).entrySet().stream()
        .filter(variable -> variable.getKey().isEmpty() || !Types.isComplete(variable.getValue()))
        .map(variable -> "%s '%s' needs a name and a type".formatted(kind, variable.getKey()));
  }

  private static Map<String, LiteralType> types(VariableMap variables) {
    Map<String, LiteralType> types = new TreeMap<>();
    variables.getVariablesMap().forEach((name, variable) -> types.put(name, variable.getType()));
    return types;
  }
}
