package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import flyteidl.core.GateNode;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.SimpleType;
import java.util.Optional;
import java.util.function.BiFunction;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.v1.Data;
import turboprop.v1.SignalRequested;
import turboprop.v1.SignalSet;
import turboprop.v1.SignalUnset;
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
    } else {
      turn.report(Transition.newBuilder().setSignalRequested(request(gate)));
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
      run.noteDone(run.attempt().getWakesAt());
      Lifecycle.succeed(run, Data.getDefaultInstance(), turn);
    }
  }

  @Override
  public void askAgain(Run run, Turn turn) {
    if (awaitedSignal(run, turn).isPresent()) {
      start(run, turn);
    }
  }

  /** The id of the signal, if the gate waits for one and has no value for it. */
  static Optional<String> awaitedSignal(Run run, Turn turn) {
    GateNode gate = run.step.node().getGateNode();
    return Optional.of(request(gate).getSignalId())
        .filter(id -> gate.hasSignal() || gate.hasApprove())
        .filter(id -> !turn.execution().signals.isSet(id));
  }

  /** Only admin knows whether a signal was set, and its word of that may be far behind. */
  @Override
  public Progress progressBy(Run run, Timestamp deadline, Turn turn) {
    GateNode gate = run.step.node().getGateNode();
    if (!gate.hasSignal() && !gate.hasApprove()) {
      return Progress.finishedIf(Alarm.WAKE.isDueBy(run, deadline));
    }
    SignalRequested.Builder request = request(gate).setOverdueGate(run.attemptId());
    Optional<SignalSet> signal = turn.execution().signals.await(request.getSignalId(), run);
    if (signal.isPresent() || run.attempt().getSignalUnset()) {
      return Progress.finishedIf(
          signal.filter(set -> !Turn.isAfter(set.getSetAt(), deadline)).isPresent());
    }
    if (Waits.isTimeToAsk(run, Waits.FOR_AN_ANSWER, turn)) {
      turn.report(Transition.newBuilder().setSignalRequested(request));
    }
    return Progress.UNKNOWN;
  }

  static void onUnset(SignalUnset answer, Turn turn) {
    turn.execution()
        .at(answer.getRequester())
        .ifPresent(
            run -> {
              run.attempt().setSignalUnset(true);
              turn.save(run);
              turn.schedule(run);
            });
  }

  private static SignalRequested.Builder request(GateNode gate) {
    SignalRequested.Builder request = SignalRequested.newBuilder();
    return gate.hasSignal()
        ? request.setSignalId(gate.getSignal().getSignalId()).setType(gate.getSignal().getType())
        : request
            .setSignalId(gate.getApprove().getSignalId())
            .setType(Types.simple(SimpleType.BOOLEAN));
  }

  private static void await(
      Run run, String signalId, BiFunction<Literal, Store, Data> outputs, Turn turn) {
    turn.execution()
        .signals
        .await(signalId, run)
        .ifPresent(
            signal -> {
              run.noteDone(turn.during(run, signal.getSetAt()));
              turn.compute(
                  run,
                  store ->
                      outputs.apply(
                          store.open(signal.getValue()).getLiteralsOrThrow(SIGNAL_VALUE), store),
                  (values, next) -> Lifecycle.succeed(run, values, next));
            });
  }

  private static Data ifApproved(String signalId, Literal answer, Data inputs) {
    if (!Literals.unwrap(answer).getScalar().getPrimitive().getBoolean()) {
      throw new Refusal(
          Failures.user("ReceivedRejectSignal", "Approval '%s' was rejected".formatted(signalId)));
    }
    return inputs;
  }
}
