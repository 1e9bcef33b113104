package turboprop.propeller.engine;

import flyteidl.core.GateNode;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.SimpleType;
import java.util.function.BiFunction;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.v1.Data;
import turboprop.v1.SignalRequested;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Waits for a time, for a value or for an approval. */
enum GateHandler implements Handler {
  INSTANCE;

  private static final String SIGNAL_VALUE = "value";

  @Override
  public void start(Run run, Turn turn) {
    GateNode gate = run.step.node().getGateNode();
    if (gate.hasSleep()) {
      Alarm.WAKE.set(
          run, Turn.after(turn.now(), Times.duration(gate.getSleep().getDuration())), turn);
    } else if (gate.hasSignal()) {
      request(gate.getSignal().getSignalId(), gate.getSignal().getType(), turn);
    } else {
      request(gate.getApprove().getSignalId(), Types.simple(SimpleType.BOOLEAN), turn);
    }
  }

  @Override
  public void advance(Run run, Turn turn) {
    GateNode gate = run.step.node().getGateNode();
    if (gate.hasSignal()) {
      String output = gate.getSignal().getOutputVariableName();
      await(
          run,
          gate.getSignal().getSignalId(),
          (value, store) -> store.carry(LiteralMap.newBuilder().putLiterals(output, value).build()),
          turn);
    } else if (gate.hasApprove()) {
      String signalId = gate.getApprove().getSignalId();
      Data inputs = run.record.getInputs();
      await(run, signalId, (value, store) -> ifApproved(signalId, value, inputs), turn);
    } else if (Alarm.WAKE.isDue(run, turn)) {
      Lifecycle.succeed(run, Data.getDefaultInstance(), turn);
    }
  }

  private static void request(String signalId, LiteralType type, Turn turn) {
    turn.report(
        Transition.newBuilder()
            .setSignalRequested(SignalRequested.newBuilder().setSignalId(signalId).setType(type)));
  }

  private static void await(
      Run run, String signalId, BiFunction<Literal, Store, Data> outputs, Turn turn) {
    turn.execution()
        .signals
        .await(signalId, run)
        .ifPresent(
            signal ->
                turn.compute(
                    run,
                    store ->
                        outputs.apply(store.open(signal).getLiteralsOrThrow(SIGNAL_VALUE), store),
                    (values, next) -> Lifecycle.succeed(run, values, next)));
  }

  private static Data ifApproved(String signalId, Literal answer, Data inputs) {
    if (!Literals.unwrap(answer).getScalar().getPrimitive().getBoolean()) {
      throw new Refusal(
          Failures.user("ReceivedRejectSignal", "Approval '%s' was rejected".formatted(signalId)));
    }
    return inputs;
  }
}
