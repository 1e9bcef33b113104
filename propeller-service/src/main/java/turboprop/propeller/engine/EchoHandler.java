package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.VariableMap;
import turboprop.propeller.engine.plan.Step;
import turboprop.v1.Data;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Copies a task's only input to its only output, with no runner involved. */
enum EchoHandler implements Handler {
  INSTANCE;

  private static final String PLUGIN = "echo";

  @Override
  public void start(Run run, Turn turn) {
    run.attempt().setTask(run.step.callee().getId()).setTaskType(run.step.callee().getType());
    run.attempt().getHeldReportBuilder().setPlugin(PLUGIN).setStartedAt(turn.now());
    if (!turn.rules().echoDelay().isZero()) {
      Alarm.WAKE.set(run, Turn.after(turn.now(), turn.rules().echoDelay()), turn);
    }
  }

  @Override
  public void advance(Run run, Turn turn) {
    if (!Alarm.WAKE.isSet(run) || Alarm.WAKE.isDue(run, turn)) {
      Data inputs = run.record.getInputs();
      VariableMap outputs = run.step.outputs();
      VariableMap unsure = isSound(run.step) ? VariableMap.getDefaultInstance() : outputs;
      turn.compute(
          run,
          store ->
              OutputCheck.passed(store.carry(echo(store.open(inputs), outputs)), unsure, store),
          (values, next) -> Lifecycle.succeed(run, values, next));
    }
  }

  @Override
  public Progress progressBy(Run run, Timestamp deadline, Turn turn) {
    return Progress.finishedIf(!Alarm.WAKE.isSet(run) || Alarm.WAKE.isDueBy(run, deadline));
  }

  /** Whether the declared types alone show that its outputs will fit. */
  private static boolean isSound(Step echo) {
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
