package turboprop.propeller.engine;

import flyteidl.core.NodeExecution;
import turboprop.propeller.engine.plan.Plan;
import turboprop.state.v1.RunStage;
import turboprop.v1.ExecutionAccepted;

/** Runs the execution's workflow, or a sub-workflow. */
enum WorkflowHandler implements Handler {
  INSTANCE;

  private record Loaded(Plan plan, Recovery recovery) {}

  static void loadRoot(Run root, Turn turn) {
    ExecutionAccepted accepted = turn.execution().accepted;
    turn.computeAside(
        root,
        store -> new Loaded(store.plan(accepted.getWorkflow()), Recovery.load(accepted, store)),
        (loaded, next) -> startRoot(root, loaded.plan(), loaded.recovery(), next));
  }

  static void startRoot(Run root, Plan plan, Recovery recovery, Turn turn) {
    turn.execution().recovery = recovery;
    root.prior = recovery.root();
    root.record.setStage(RunStage.WORKING).setInputs(turn.execution().accepted.getInputs());
    Reports.phase(root, NodeExecution.Phase.RUNNING, turn);
    if (Graphs.open(root, plan, plan.primary(), turn)) {
      Graphs.reportStart(root, turn);
    }
  }

  @Override
  public void start(Run run, Turn turn) {
    Plan plan = run.scope().plan;
    if (Graphs.open(run, plan, plan.subWorkflow(run.step.callee().getId()), turn)) {
      Graphs.reportStart(run, turn);
    }
  }

  @Override
  public void advance(Run run, Turn turn) {
    Graphs.advance(run, Sources::resolve, turn);
  }
}
