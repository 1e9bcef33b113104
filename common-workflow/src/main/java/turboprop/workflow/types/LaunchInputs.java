package turboprop.workflow.types;

import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.Parameter;
import flyteidl.core.ParameterMap;
import flyteidl.core.Variable;
import flyteidl.core.VariableMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.workflow.ValidationException;

/** What a launch plan asks for, and what an execution of it gets. */
public final class LaunchInputs {
  private LaunchInputs() {}

  /**
   * An execution's inputs: those given, defaults for the rest, and the fixed ones.
   *
   * @throws ValidationException with every input that is unknown, fixed, missing or of a wrong type
   */
  public static LiteralMap resolve(ParameterMap expected, LiteralMap fixed, LiteralMap given) {
    List<String> problems = new ArrayList<>();
    var resolved = new TreeMap<>(given.getLiteralsMap());
    resolved.forEach(
        (name, value) -> {
          if (fixed.containsLiterals(name)) {
            problems.add(
                "input '%s' is fixed by the launch plan and cannot be set".formatted(name));
          } else if (expected.containsParameters(name)) {
            ValueChecks.mismatch(value, expected.getParametersOrThrow(name).getVar().getType())
                .ifPresent(why -> problems.add("input '%s' %s".formatted(name, why)));
          } else {
            problems.add("there is no input '%s'".formatted(name));
          }
        });
    resolved.putAll(fixed.getLiteralsMap());
    new TreeMap<>(expected.getParametersMap())
        .forEach(
            (name, parameter) -> {
              if (parameter.hasDefault()) {
                resolved.putIfAbsent(name, parameter.getDefault());
              } else if (!resolved.containsKey(name)) {
                problems.add(
                    "input '%s' (%s) is required"
                        .formatted(name, Types.describe(parameter.getVar().getType())));
              }
            });
    ValidationException.throwIfAny("Invalid inputs", problems);
    return LiteralMap.newBuilder().putAllLiterals(resolved).build();
  }

  /**
   * A launch plan's expected inputs: its own parameters, and as required ones all other inputs of
   * the workflow that it does not fix.
   *
   * @throws ValidationException with every parameter or fixed input that does not fit the workflow
   */
  public static ParameterMap expected(
      ParameterMap defaults, LiteralMap fixed, VariableMap workflowInputs) {
    List<String> problems = new ArrayList<>();
    new TreeMap<>(fixed.getLiteralsMap())
        .forEach(
            (name, value) ->
                declaredType(workflowInputs, name)
                    .map(type -> ValueChecks.mismatch(value, type))
                    .orElse(Optional.of("is not an input of the workflow"))
                    .ifPresent(why -> problems.add("fixed input '%s' %s".formatted(name, why))));
    var expected = new TreeMap<>(defaults.getParametersMap());
    expected.forEach(
        (name, parameter) ->
            declaredType(workflowInputs, name)
                .map(type -> parameterProblem(parameter, type))
                .orElse(Optional.of("is not an input of the workflow"))
                .ifPresent(why -> problems.add("default input '%s' %s".formatted(name, why))));
    ValidationException.throwIfAny("Invalid launch plan inputs", problems);

    workflowInputs
        .getVariablesMap()
        .forEach(
            (name, variable) ->
                expected.putIfAbsent(
                    name, Parameter.newBuilder().setVar(variable).setRequired(true).build()));
    expected.keySet().removeAll(fixed.getLiteralsMap().keySet());
    return ParameterMap.newBuilder().putAllParameters(expected).build();
  }

  private static Optional<LiteralType> declaredType(VariableMap variables, String name) {
    return Optional.ofNullable(variables.getVariablesMap().get(name)).map(Variable::getType);
  }

  private static Optional<String> parameterProblem(Parameter parameter, LiteralType declared) {
    LiteralType type = parameter.getVar().getType();
    if (!Types.isComplete(type)) {
      return Optional.of("has no type");
    }
    if (!Types.isAssignable(type, declared)) {
      return Optional.of(
          "must be %s, got %s".formatted(Types.describe(declared), Types.describe(type)));
    }
    if (parameter.hasArtifactQuery() || parameter.hasArtifactId()) {
      return Optional.of("refers to an artifact, and artifacts are not supported");
    }
    if (parameter.hasDefault()) {
      return ValueChecks.mismatch(parameter.getDefault(), type)
          .or(() -> ValueChecks.mismatch(parameter.getDefault(), declared));
    }
    return parameter.getRequired()
        ? Optional.empty()
        : Optional.of("must have a default or be required");
  }
}
