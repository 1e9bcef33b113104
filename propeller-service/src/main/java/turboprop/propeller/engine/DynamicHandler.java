package turboprop.propeller.engine;

import flyteidl.core.Identifier;
import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecution;
import flyteidl.core.VariableMap;
import java.util.List;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.state.v1.RunWork;
import turboprop.v1.BlobRef;
import turboprop.v1.LaunchPlansRequested;
import turboprop.v1.LaunchPlansResolved;
import turboprop.v1.Transition;
import turboprop.workflow.binding.BindingException;
import turboprop.workflow.types.ValueChecks;

/** Runs the graph that a task left, as the rest of that task's attempt. */
enum DynamicHandler implements Handler {
  INSTANCE;

  static void takeOver(Run run, BlobRef futures, Turn turn) {
    run.record.setWork(RunWork.DYNAMIC);
    run.attempt().setFutures(futures);
    turn.save(run);
    turn.schedule(run);
  }

  static void onResolved(LaunchPlansResolved answer, Turn turn) {
    turn.execution()
        .at(answer.getRequester())
        .filter(run -> run.attempt().getAwaitingLaunchPlans())
        .ifPresent(
            run -> {
              run.attempt().setAwaitingLaunchPlans(false).setLaunchPlans(answer.getInterfaces());
              turn.save(run);
              turn.schedule(run);
            });
  }

  @Override
  public void advance(Run run, Turn turn) {
    if (run.attempt().getGraphOpen()) {
      VariableMap declared = run.step.outputs();
      Graphs.advance(run, (sources, store) -> checkedOutputs(sources, declared, store), turn);
    } else if (!run.attempt().getAwaitingLaunchPlans()) {
      DynamicBuild build = DynamicBuild.of(run, turn.execution(), turn.rules());
      turn.computeAside(run, build::perform, (outcome, next) -> onBuilt(run, outcome, next));
    }
  }

  /** Only the graph says which launch plans it needs, so it is read again. */
  @Override
  public void askAgain(Run run, Turn turn) {
    if (run.attempt().getAwaitingLaunchPlans()) {
      run.attempt().setAwaitingLaunchPlans(false);
      turn.save(run);
      turn.schedule(run);
    }
  }

  private static void onBuilt(Run run, DynamicBuild.Outcome outcome, Turn turn) {
    if (outcome instanceof DynamicBuild.Compiled compiled) {
      open(run, compiled, turn);
    } else {
      askFor(run, ((DynamicBuild.NeedsLaunchPlans) outcome).ids(), turn);
    }
  }

  private static void open(Run run, DynamicBuild.Compiled compiled, Turn turn) {
    if (Graphs.open(run, compiled.plan(), compiled.plan().primary(), turn)) {
      compiled.copy().ifPresent(run.attempt()::setDynamicWorkflow);
      Reports.phase(run, NodeExecution.Phase.DYNAMIC_RUNNING, turn);
      Graphs.reportStart(run, turn);
    }
  }

  private static void askFor(Run run, List<Identifier> launchPlans, Turn turn) {
    run.attempt().setAwaitingLaunchPlans(true);
    turn.save(run);
    turn.report(
        Transition.newBuilder()
            .setLaunchPlansRequested(
                LaunchPlansRequested.newBuilder()
                    .setRequester(run.attemptId())
                    .addAllLaunchPlans(launchPlans)));
  }

  private static LiteralMap checkedOutputs(Sources sources, VariableMap declared, Store store) {
    LiteralMap outputs;
    try {
      outputs = sources.resolve(store);
    } catch (BindingException e) {
      throw DynamicBuild.outputsNotFound(String.valueOf(e.getMessage()));
    }
    List<String> problems = ValueChecks.checkOutputs(outputs, declared);
    if (!problems.isEmpty()) {
      String message = "The dynamic workflow's outputs do not fit its task: ";
      throw new Refusal(
          Failures.user("DynamicWorkflowOutputsMismatch", message + String.join("; ", problems)));
    }
    return outputs;
  }
}
