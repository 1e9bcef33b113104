package turboprop.propeller.engine;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.VariableMap;
import turboprop.v1.Data;
import turboprop.workflow.types.Literals;

/** Copies a task's only input to its only output, with no runner involved. */
enum EchoHandler implements Handler {
  INSTANCE;

  private static final String PLUGIN = "echo";

  @Override
  public void start(Run run, Turn turn) {
    run.attempt().setTask(run.step.callee().getId()).setTaskType(run.step.callee().getType());
    run.lastReport = run.lastReport.toBuilder().setPlugin(PLUGIN).setStartedAt(turn.now()).build();
    if (!turn.rules().echoDelay().isZero()) {
      Alarm.WAKE.set(run, Turn.after(turn.now(), turn.rules().echoDelay()), turn);
    }
  }

  @Override
  public void advance(Run run, Turn turn) {
    if (!Alarm.WAKE.isSet(run) || Alarm.WAKE.isDue(run, turn)) {
      Data inputs = run.record.getInputs();
      VariableMap outputs = run.step.outputs();
      turn.compute(
          run,
          store -> store.carry(echo(store.open(inputs), outputs)),
          (values, next) -> Lifecycle.succeed(run, values, next));
    }
  }

  @Override
  public void ended(Run run, Turn turn) {
    if (run.attempt().hasTask() && !run.isElement()) {
      Reports.attempt(run, Reports.outcome(run), turn);
    }
  }

  private static LiteralMap echo(LiteralMap inputs, VariableMap outputs) {
    Literal value = inputs.getLiteralsMap().values().stream().findFirst().orElse(Literals.none());
    LiteralMap.Builder echoed = LiteralMap.newBuilder();
    outputs.getVariablesMap().keySet().forEach(name -> echoed.putLiterals(name, value));
    return echoed.build();
  }
}
