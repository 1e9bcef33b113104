package turboprop.propeller.engine;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralOffloadedMetadata;
import flyteidl.core.LiteralType;
import flyteidl.core.VariableMap;
import java.util.List;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunWork;
import turboprop.v1.Data;
import turboprop.workflow.types.Types;
import turboprop.workflow.types.ValueChecks;

/**
 * Holds what a task gave to what it declares, whichever runner it had and however large that is.
 */
final class OutputCheck {
  private OutputCheck() {}

  static VariableMap declaredBy(Run run) {
    return run.isElement()
        ? MapHandler.fanout(run.parent()).spec.elementOutputs()
        : run.step.outputs();
  }

  /** Judges small values only, since a hit is worth most where it reads no blob. */
  static boolean rulesOut(Data cached, Run run) {
    return run.work() == RunWork.TASK
        && !run.step.equals(Step.NONE)
        && cached.hasInline()
        && !ValueChecks.checkOutputs(cached.getInline(), declaredBy(run)).isEmpty();
  }

  /** Gives the outputs back, or refuses them. */
  static Data passed(Data outputs, VariableMap declared, Store store) {
    if (declared.getVariablesCount() == 0) {
      return outputs;
    }
    LiteralMap values = store.open(outputs);
    LiteralMap.Builder opened = values.toBuilder();
    values
        .getLiteralsMap()
        .forEach(
            (name, value) -> {
              if (value.hasOffloadedMetadata() && declared.containsVariables(name)) {
                LiteralType type = declared.getVariablesOrThrow(name).getType();
                opened.putLiterals(name, opened(name, value, type, store));
              }
            });
    List<String> problems = ValueChecks.checkOutputs(opened.build(), declared);
    if (!problems.isEmpty()) {
      throw mismatch(String.join("; ", problems));
    }
    return outputs;
  }

  /**
   * A value is offloaded to be passed on unread, so one that cannot be read is judged by its label.
   */
  private static Literal opened(String name, Literal reference, LiteralType type, Store store) {
    LiteralOffloadedMetadata offloaded = reference.getOffloadedMetadata();
    try {
      return store.parse(Literal.parser(), offloaded.getUri());
    } catch (Store.Missing | Store.Corrupt e) {
      if (!Types.isAssignable(offloaded.getInferredType(), type)) {
        throw mismatch(
            "output '%s' must be %s, got %s"
                .formatted(
                    name, Types.describe(type), Types.describe(offloaded.getInferredType())));
      }
      return reference;
    }
  }

  private static Refusal mismatch(String detail) {
    return new Refusal(
        Failures.user(
            "OutputTypeMismatch", "The task's outputs do not fit its interface: " + detail));
  }
}
