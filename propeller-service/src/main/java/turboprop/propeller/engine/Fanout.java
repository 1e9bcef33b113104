package turboprop.propeller.engine;

import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.core.ExecutionError;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecution;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.propeller.engine.plan.MapSpec;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunRecord;
import turboprop.v1.Data;
import turboprop.workflow.Protos;
import turboprop.workflow.Text;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** How a map's elements have fared. All that stays of one that has ended is its outputs' bytes. */
final class Fanout implements Ledger {
  private static final int FAILURES_SHOWN = 5;
  private static final int CHARS_PER_FAILURE = 2000;

  final MapSpec spec;

  /** Opened again after a restart, if an element still needs them. */
  Optional<MapInputs> inputs = Optional.empty();

  private final long needed;
  private final byte[] @Nullable [] outputs;
  private final TreeMap<Integer, ExecutionError> firstFailures = new TreeMap<>();
  private int next;
  private int succeeded;
  private int failed;
  private long outputBytes;
  private boolean recoverable = true;

  Fanout(MapSpec spec, int size) {
    this.spec = spec;
    needed = spec.successesNeeded(size);
    outputs = new byte[size][];
  }

  @Override
  public Step stepAt(int position) {
    return spec.element();
  }

  @Override
  public void begun(int position) {
    next = Math.max(next, position + 1);
  }

  @Override
  public void ended(RunRecord element, Agenda agenda) {
    if (element.hasOutputs()) {
      succeeded++;
      Data values = element.getOutputs();
      outputs[element.getPosition()] = values.toByteArray();
      outputBytes += values.hasBlob() ? values.getBlob().getSize() : values.getSerializedSize();
    } else if (element.getPhase() == NodeExecution.Phase.FAILED) {
      failed++;
      recoverable &= element.getFailure().getRecoverable();
      firstFailures.put(element.getPosition(), element.getFailure().getError());
      if (firstFailures.size() > FAILURES_SHOWN) {
        firstFailures.remove(firstFailures.lastKey());
      }
    }
  }

  @Override
  public boolean hasRunItsCourse() {
    return succeeded + failed == outputs.length || (!spec.runsAll() && failure().isPresent());
  }

  /** Elements begin in order, and this is the first that has not. */
  int next() {
    return next;
  }

  boolean allBegun() {
    return next == outputs.length;
  }

  long outputBytes() {
    return outputBytes;
  }

  /** Present once too few elements are left to succeed. It is recoverable if all theirs were. */
  Optional<RunFailure> failure() {
    if (outputs.length - failed >= needed) {
      return Optional.empty();
    }
    StringBuilder message =
        new StringBuilder(
            "The map needs %d of its %d elements to succeed, and %d failed"
                .formatted(needed, outputs.length, failed));
    firstFailures.forEach(
        (index, error) ->
            message.append(
                "\n[%d]: %s"
                    .formatted(index, Text.shorten(error.getMessage(), CHARS_PER_FAILURE))));
    RunFailure failure = Failures.user("MapFailed", message.toString());
    return Optional.of(failed > 0 && recoverable ? Failures.recoverable(failure) : failure);
  }

  /** Lists in index order, with none for a failed element. Call when all elements have ended. */
  LiteralMap gather(Store store) {
    Store.Room room = store.room();
    requireWithin(outputBytes, room.bytes(), "bytes");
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
      LiteralMap own = store.open(decode(stored));
      for (Map.Entry<String, LiteralCollection.Builder> list : lists.entrySet()) {
        Literal value = output(own, list.getKey(), index);
        // A part takes more than a byte, so small outputs need not be counted.
        if (outputBytes > room.parts()) {
          parts += 1 + Protos.parts(value);
          requireWithin(parts, room.parts(), "parts");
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
      throw new Refusal(Failures.user("LimitExceeded", message.formatted(limit, unit)));
    }
  }

  private Literal output(LiteralMap own, String name, int index) {
    if (!own.containsLiterals(name)
        && !Types.isOptional(spec.element().outputs().getVariablesOrThrow(name).getType())) {
      String message = "Element %d of the map succeeded without its output '%s'";
      throw new Refusal(Failures.user("OutputsNotFound", message.formatted(index, name)));
    }
    return own.getLiteralsOrDefault(name, Literals.none());
  }

  private static Data decode(byte[] stored) {
    try {
      return Protos.parse(Data.parser(), stored);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot decode the outputs of an element", e);
    }
  }
}
