package turboprop.propeller.engine.handler;

import com.google.protobuf.UnsafeByteOperations;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecution;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import turboprop.propeller.engine.plan.MapSpec;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunTracker;
import turboprop.propeller.engine.run.WorkQueue;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunState;
import turboprop.v1.Data;
import turboprop.workflow.Protos;
import turboprop.workflow.Text;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Tracks a map's elements. Of an ended element it keeps only the serialized outputs. */
final class MapTracker implements RunTracker {
  private static final int FAILURES_SHOWN = 5;
  private static final int CHARS_PER_FAILURE = 2000;

  final MapSpec spec;

  /** Opened again after a restart, if an element still needs them. */
  @Nullable MapInputs inputs;

  /** The index of the first element that has not begun. Elements begin in order. */
  int next;

  long outputBytes;

  private final long needed;
  private final byte[] @Nullable [] outputs;
  private final TreeMap<Integer, String> firstFailures = new TreeMap<>();
  private int succeeded;
  private int failed;
  private boolean recoverable = true;

  MapTracker(MapSpec spec, int size) {
    this.spec = spec;
    needed = spec.successesNeeded(size);
    outputs = new byte[size][];
  }

  @Override
  public PlanStep stepAt(int position) {
    return spec.element();
  }

  @Override
  public void begun(int position) {
    next = Math.max(next, position + 1);
  }

  @Override
  public void ended(RunState element, WorkQueue queue) {
    if (element.hasOutputs()) {
      succeeded++;
      Data values = element.getOutputs();
      outputs[element.getPosition()] = values.toByteArray();
      outputBytes += values.hasBlob() ? values.getBlob().getSize() : values.getSerializedSize();
    } else if (element.getPhase() == NodeExecution.Phase.FAILED) {
      failed++;
      recoverable &= element.getFailure().getRecoverable();
      String message = element.getFailure().getError().getMessage();
      firstFailures.put(element.getPosition(), Text.shorten(message, CHARS_PER_FAILURE));
      if (firstFailures.size() > FAILURES_SHOWN) {
        firstFailures.remove(firstFailures.lastKey());
      }
    }
  }

  @Override
  public boolean isComplete() {
    return succeeded + failed == outputs.length || (!spec.runsAll() && failure().isPresent());
  }

  boolean allBegun() {
    return next == outputs.length;
  }

  /** The map's failure, once too few elements can succeed. Recoverable if each failure was. */
  Optional<RunFailure> failure() {
    if (outputs.length - failed >= needed) {
      return Optional.empty();
    }
    String summary = "The map needs %d of its %d elements to succeed, and %d failed";
    var message = new StringBuilder(summary.formatted(needed, outputs.length, failed));
    firstFailures.forEach((index, error) -> message.append("\n[%d]: %s".formatted(index, error)));
    RunFailure failure = RunFailures.user("MapFailed", message.toString());
    return Optional.of(failed > 0 && recoverable ? RunFailures.recoverable(failure) : failure);
  }

  /** Gathers each output into a list, with none for a failed element. All must have ended. */
  LiteralMap gather(EngineStore store) {
    EngineStore.SizeLimit sizeLimit = store.sizeLimit();
    requireWithin(outputBytes, sizeLimit.bytes(), "bytes");
    long parts = 0;
    Map<String, LiteralCollection.Builder> lists = new TreeMap<>();
    for (String name : spec.element().outputs().getVariablesMap().keySet()) {
      lists.put(name, LiteralCollection.newBuilder());
    }
    for (int index = 0; index < outputs.length && !lists.isEmpty(); index++) {
      byte[] stored = outputs[index];
      if (stored == null) {
        lists.values().forEach(list -> list.addLiterals(Literals.none()));
        continue;
      }
      LiteralMap own =
          store.open(Execution.parseRow(Data.parser(), UnsafeByteOperations.unsafeWrap(stored)));
      for (Map.Entry<String, LiteralCollection.Builder> list : lists.entrySet()) {
        Literal value = output(own, list.getKey(), index);
        // Each protobuf part takes over a byte, so small outputs cannot exceed the limit on parts.
        if (outputBytes > sizeLimit.parts()) {
          parts += 1 + Protos.parts(value);
          requireWithin(parts, sizeLimit.parts(), "parts");
        }
        list.getValue().addLiterals(value);
      }
    }
    LiteralMap.Builder gathered = LiteralMap.newBuilder();
    lists.forEach(
        (name, list) ->
            gathered.putLiterals(name, Literal.newBuilder().setCollection(list).build()));
    return gathered.build();
  }

  private static void requireWithin(long amount, long limit, String unit) {
    if (amount > limit) {
      String message = "The map's outputs are over the %d %s that propeller's heap allows";
      throw RunFailures.userError("LimitExceeded", message.formatted(limit, unit));
    }
  }

  private Literal output(LiteralMap own, String name, int index) {
    if (!own.containsLiterals(name)
        && !Types.isOptional(spec.element().outputs().getVariablesOrThrow(name).getType())) {
      String message = "Element %d of the map succeeded without its output '%s'";
      throw RunFailures.userError("OutputsNotFound", message.formatted(index, name));
    }
    return own.getLiteralsOrDefault(name, Literals.none());
  }
}
