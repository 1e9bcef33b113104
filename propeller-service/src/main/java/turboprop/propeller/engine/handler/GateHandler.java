package turboprop.propeller.engine.handler;

import com.google.protobuf.Timestamp;
import flyteidl.core.GateNode;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.SimpleType;
import java.util.Optional;
import java.util.function.BiFunction;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.EventContext;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunLifecycle;
import turboprop.propeller.engine.run.RunTimer;
import turboprop.v1.Data;
import turboprop.v1.NodeChanged;
import turboprop.v1.SignalRequested;
import turboprop.v1.SignalSet;
import turboprop.v1.SignalUnset;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Waits for a time, for a value or for an approval. */
public final class GateHandler extends NodeHandler {
  private static final String SIGNAL_VALUE = "value";

  GateHandler() {
    super(NodeChanged.Kind.GATE, SlotUse.NONE);
  }

  @Override
  public void start(NodeRun run, EventContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    if (gate.hasSleep()) {
      RunTimer.WAKE.set(
          run, Times.after(ctx.now(), Times.duration(gate.getSleep().getDuration())), ctx);
    } else {
      ctx.report(Transition.newBuilder().setSignalRequested(request(gate)));
    }
  }

  @Override
  public void advance(NodeRun run, EventContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    if (gate.hasSignal()) {
      String output = gate.getSignal().getOutputVariableName();
      await(
          run,
          gate.getSignal().getSignalId(),
          (value, store) ->
              store.toData(LiteralMap.newBuilder().putLiterals(output, value).build()),
          ctx);
    } else if (gate.hasApprove()) {
      String signalId = gate.getApprove().getSignalId();
      Data inputs = run.state.getInputs();
      await(run, signalId, (value, store) -> ifApproved(signalId, value, inputs), ctx);
    } else if (RunTimer.WAKE.isDue(run, ctx)) {
      run.noteDone(run.attempt().getWakesAt());
      RunLifecycle.succeed(run, Data.getDefaultInstance(), ctx);
    }
  }

  @Override
  public void askAgain(NodeRun run, EventContext ctx) {
    if (awaitedSignal(run, ctx).isPresent()) {
      start(run, ctx);
    }
  }

  @Override
  public boolean isAnswerLost(NodeRun run, AdminView admin, EventContext ctx) {
    return awaitedSignal(run, ctx).filter(admin.setSignals()::contains).isPresent();
  }

  /** The id of the signal, if the gate waits for one and has no value for it. */
  private static Optional<String> awaitedSignal(NodeRun run, EventContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    return Optional.of(request(gate).getSignalId())
        .filter(id -> gate.hasSignal() || gate.hasApprove())
        .filter(id -> !ctx.execution().signals.isSet(id));
  }

  /** Asks admin whether the signal was set in time, since the event that says so may be delayed. */
  @Override
  public Progress progressBy(NodeRun run, Timestamp deadline, EventContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    if (!gate.hasSignal() && !gate.hasApprove()) {
      return Progress.finishedIf(RunTimer.WAKE.isDueBy(run, deadline));
    }
    SignalRequested.Builder request = request(gate).setOverdueGate(run.attemptId());
    Optional<SignalSet> signal = ctx.execution().signals.await(request.getSignalId(), run);
    if (signal.isPresent() || run.attempt().getSignalUnset()) {
      return Progress.finishedIf(
          signal.filter(set -> !Times.isAfter(set.getSetAt(), deadline)).isPresent());
    }
    if (RunTimer.isTimeToAsk(run, RunTimer.ANSWER_TIMEOUT, ctx)) {
      ctx.report(Transition.newBuilder().setSignalRequested(request));
    }
    return Progress.UNKNOWN;
  }

  public static void onUnset(SignalUnset answer, EventContext ctx) {
    ctx.execution()
        .at(answer.getRequester())
        .ifPresent(
            run -> {
              run.attempt().setSignalUnset(true);
              ctx.saveAndSchedule(run);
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
      NodeRun run,
      String signalId,
      BiFunction<Literal, EngineStore, Data> outputs,
      EventContext ctx) {
    ctx.execution()
        .signals
        .await(signalId, run)
        .ifPresent(
            signal -> {
              run.noteDone(ctx.during(run, signal.getSetAt()));
              ctx.succeedWith(
                  run,
                  store ->
                      outputs.apply(
                          store.open(signal.getValue()).getLiteralsOrThrow(SIGNAL_VALUE), store));
            });
  }

  private static Data ifApproved(String signalId, Literal answer, Data inputs) {
    if (!Literals.unwrap(answer).getScalar().getPrimitive().getBoolean()) {
      throw RunFailures.userError(
          "ReceivedRejectSignal", "Approval '%s' was rejected".formatted(signalId));
    }
    return inputs;
  }
}
