package turboprop.propeller.engine.handler;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralOffloadedMetadata;
import flyteidl.core.LiteralType;
import flyteidl.core.VariableMap;
import java.util.List;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.v1.Data;
import turboprop.workflow.types.Types;
import turboprop.workflow.types.ValueChecks;

/** Checks a task's outputs against its interface, for every runner and for values of any size. */
final class OutputCheck {
  private OutputCheck() {}

  static VariableMap declaredBy(NodeRun run) {
    return run.isElement()
        ? MapHandler.trackerOf(run.parent()).spec.elementOutputs()
        : run.step.outputs();
  }

  /** Returns the outputs if they fit the declared types, and fails the run otherwise. */
  static Data passed(Data outputs, VariableMap declared, EngineStore store) {
    if (declared.getVariablesCount() == 0) {
      return outputs;
    }
    LiteralMap values = store.open(outputs);
    LiteralMap.Builder opened = values.toBuilder();
    for (String name : values.getLiteralsMap().keySet()) {
      Literal value = values.getLiteralsOrThrow(name);
      if (value.hasOffloadedMetadata() && declared.containsVariables(name)) {
        LiteralType type = declared.getVariablesOrThrow(name).getType();
        opened.putLiterals(name, opened(name, value, type, store));
      }
    }
    List<String> problems = ValueChecks.checkOutputs(opened.build(), declared);
    if (!problems.isEmpty()) {
      throw mismatch(String.join("; ", problems));
    }
    return outputs;
  }

  /**
   * Reads an offloaded value. If that fails, only its inferred type is checked, since propeller can
   * pass the value on without reading it.
   */
  private static Literal opened(
      String name, Literal reference, LiteralType type, EngineStore store) {
    LiteralOffloadedMetadata offloaded = reference.getOffloadedMetadata();
    try {
      return store.parse(Literal.parser(), offloaded.getUri());
    } catch (EngineStore.Missing | EngineStore.Corrupt e) {
      if (!Types.isAssignable(offloaded.getInferredType(), type)) {
        String got = Types.describe(offloaded.getInferredType());
        throw mismatch("output '%s' must be %s, got %s".formatted(name, Types.describe(type), got));
      }
      return reference;
    }
  }

  private static RuntimeException mismatch(String detail) {
    return RunFailures.userError(
        "OutputTypeMismatch", "The task's outputs do not fit its interface: " + detail);
  }
}
