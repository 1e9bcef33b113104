package turboprop.propeller.engine.handler;

import com.google.protobuf.Timestamp;
import flyteidl.core.GateNode;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.SimpleType;
import java.util.Optional;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeHandler.AdminView;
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
  public void start(NodeRun run, EngineContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    if (gate.hasSleep()) {
      RunTimer.WAKE.set(run, ctx.now(), Times.duration(gate.getSleep().getDuration()), ctx);
    } else {
      ctx.report(Transition.newBuilder().setSignalRequested(request(gate)));
    }
  }

  @Override
  public void advance(NodeRun run, EngineContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    if (gate.hasSignal() || gate.hasApprove()) {
      ctx.execution()
          .signals
          .await(request(gate).getSignalId(), run)
          .ifPresent(signal -> onSet(run, signal, ctx));
    } else if (RunTimer.WAKE.isDue(run, ctx)) {
      run.noteDone(run.attempt().getWakesAt());
      RunLifecycle.succeed(run, Data.getDefaultInstance(), ctx);
    }
  }

  @Override
  public void askAgain(NodeRun run, EngineContext ctx) {
    if (awaitedSignal(run, ctx).isPresent()) {
      start(run, ctx);
    }
  }

  @Override
  public boolean isAnswerLost(NodeRun run, AdminView admin, EngineContext ctx) {
    return awaitedSignal(run, ctx).filter(admin.setSignals()::contains).isPresent();
  }

  /** The id of the signal, if the gate waits for one and has no value for it. */
  private static Optional<String> awaitedSignal(NodeRun run, EngineContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    return Optional.of(request(gate).getSignalId())
        .filter(id -> gate.hasSignal() || gate.hasApprove())
        .filter(id -> !ctx.execution().signals.isSet(id));
  }

  /** Asks admin whether the signal was set in time, since the event that says so may be delayed. */
  @Override
  public Progress progressBy(NodeRun run, Timestamp deadline, EngineContext ctx) {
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

  public static void onUnset(SignalUnset answer, EngineContext ctx) {
    NodeRun run = ctx.execution().at(answer.getRequester()).orElse(null);
    if (run != null) {
      run.attempt().setSignalUnset(true);
      ctx.saveAndSchedule(run);
    }
  }

  private static SignalRequested.Builder request(GateNode gate) {
    SignalRequested.Builder request = SignalRequested.newBuilder();
    return gate.hasSignal()
        ? request.setSignalId(gate.getSignal().getSignalId()).setType(gate.getSignal().getType())
        : request
            .setSignalId(gate.getApprove().getSignalId())
            .setType(Types.simple(SimpleType.BOOLEAN));
  }

  private static void onSet(NodeRun run, SignalSet signal, EngineContext ctx) {
    GateNode gate = run.step.node().getGateNode();
    Data inputs = run.state.getInputs();
    run.noteDone(ctx.during(run, signal.getSetAt()));
    ctx.succeedWith(run, store -> outputs(gate, signal, inputs, store));
  }

  /** A signal's value is the gate's output. An approval passes the gate's inputs on. */
  private static Data outputs(GateNode gate, SignalSet signal, Data inputs, EngineStore store) {
    Literal value = store.open(signal.getValue()).getLiteralsOrThrow(SIGNAL_VALUE);
    if (gate.hasSignal()) {
      String output = gate.getSignal().getOutputVariableName();
      return store.toData(LiteralMap.newBuilder().putLiterals(output, value).build());
    }
    if (!Literals.unwrap(value).getScalar().getPrimitive().getBoolean()) {
      String message = "Approval '%s' was rejected".formatted(signal.getSignalId());
      throw RunFailures.userError("ReceivedRejectSignal", message);
    }
    return inputs;
  }
}
