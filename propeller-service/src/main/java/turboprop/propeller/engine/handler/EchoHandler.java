package turboprop.propeller.engine.handler;

import com.google.protobuf.Timestamp;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.VariableMap;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunTimer;
import turboprop.v1.Data;
import turboprop.v1.NodeChanged;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Copies a task's only input to its only output, with no runner involved. */
final class EchoHandler extends NodeHandler {
  private static final String PLUGIN = "echo";

  EchoHandler() {
    super(NodeChanged.Kind.TASK, SlotUse.DIRECT);
  }

  @Override
  public void start(NodeRun run, EngineContext ctx) {
    run.attempt().setTask(run.step.callee().getId()).setTaskType(run.step.callee().getType());
    run.attempt().getHeldReportBuilder().setPlugin(PLUGIN).setStartedAt(ctx.now());
    if (!ctx.rules().echoDelay().isZero()) {
      RunTimer.WAKE.set(run, ctx.now(), ctx.rules().echoDelay(), ctx);
    }
  }

  @Override
  public void advance(NodeRun run, EngineContext ctx) {
    if (!RunTimer.WAKE.isSet(run) || RunTimer.WAKE.isDue(run, ctx)) {
      Data inputs = run.state.getInputs();
      VariableMap outputs = run.step.outputs();
      VariableMap unsure = isSound(run.step) ? VariableMap.getDefaultInstance() : outputs;
      ctx.succeedWith(
          run,
          store ->
              OutputCheck.passed(store.toData(echo(store.open(inputs), outputs)), unsure, store));
    }
  }

  @Override
  public Progress progressBy(NodeRun run, Timestamp deadline, EngineContext ctx) {
    return Progress.finishedIf(!RunTimer.WAKE.isSet(run) || RunTimer.WAKE.isDueBy(run, deadline));
  }

  /** Whether the declared types alone show that its outputs will fit. */
  private static boolean isSound(PlanStep echo) {
    var inputs = echo.callee().getInterface().getInputs().getVariablesMap().values();
    return !inputs.isEmpty()
        && inputs.stream()
            .allMatch(
                in ->
                    echo.outputs().getVariablesMap().values().stream()
                        .allMatch(out -> Types.isAssignable(in.getType(), out.getType())));
  }

  private static LiteralMap echo(LiteralMap inputs, VariableMap outputs) {
    Literal value = inputs.getLiteralsMap().values().stream().findFirst().orElse(Literals.none());
    LiteralMap.Builder echoed = LiteralMap.newBuilder();
    outputs.getVariablesMap().keySet().forEach(name -> echoed.putLiterals(name, value));
    return echoed.build();
  }
}
