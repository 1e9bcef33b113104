package turboprop.propeller.engine;

import flyteidl.core.WorkflowExecution;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunWork;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.ChildEnded;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

/** Has admin start a child execution, and ends as the child does. */
enum LaunchPlanHandler implements Handler {
  INSTANCE;

  @Override
  public void prepare(Run run, Turn turn) {
    run.attempt().setChild(Names.child(run, turn.execution()));
  }

  @Override
  public void start(Run run, Turn turn) {
    ChildLaunchRequested.Builder request =
        ChildLaunchRequested.newBuilder()
            .setRequester(run.attemptId())
            .setName(run.attempt().getChild().getName())
            .setLaunchPlan(run.step.callee().getId())
            .setInputs(run.record.getInputs());
    run.prior
        .filter(prior -> run.record.getAttemptNumber() == 0)
        .filter(NodeChanged::hasChild)
        .ifPresent(prior -> request.setRecoverFrom(prior.getChild()));
    run.attempt().setOutstanding(true);
    turn.report(Transition.newBuilder().setChildLaunchRequested(request));
  }

  @Override
  public void askAgain(Run run, Turn turn) {
    if (!run.attempt().getOutstanding()) {
      return;
    }
    if (run.isStopping()) {
      interrupt(run, Stopping.cause(run.attempt().getStop()), turn);
    } else if (run.dismissal().isEmpty()) {
      start(run, turn);
    }
  }

  @Override
  public void interrupt(Run run, String cause, Turn turn) {
    ChildAbortRequested.Builder request =
        ChildAbortRequested.newBuilder()
            .setRequester(run.attemptId())
            .setName(run.attempt().getChild().getName())
            .setCause(cause);
    if (run.attempt().getStop().hasDeadline()) {
      request.setDeadline(run.attempt().getStop().getDeadline());
    }
    turn.report(Transition.newBuilder().setChildAbortRequested(request));
  }

  static void onChildEnded(ChildEnded child, Turn turn) {
    turn.execution()
        .at(child.getRequester())
        .filter(run -> run.work() == RunWork.LAUNCH_PLAN && run.attempt().getOutstanding())
        .ifPresent(run -> conclude(run, child, turn));
  }

  /** Takes only this from an answer that could not be handled: the child is over. */
  static void onUnusableEnd(ChildEnded child, Turn turn) {
    ChildEnded.Builder over =
        child.toBuilder()
            .setPhase(WorkflowExecution.Phase.FAILED)
            .setError(Failures.internal("the child's result could not be handled").getError());
    onChildEnded(over.build(), turn);
  }

  private static void conclude(Run run, ChildEnded child, Turn turn) {
    run.attempt().setOutstanding(false);
    run.noteDone(turn.during(run, child.getEndedAt()));
    if (child.getInDoubt()) {
      Stopping.unconfirmed(run, turn);
    }
    if (child.getPhase() == WorkflowExecution.Phase.SUCCEEDED) {
      Lifecycle.succeed(run, child.getOutputs(), turn);
    } else if (child.getPhase() == WorkflowExecution.Phase.FAILED) {
      Lifecycle.fail(run, Failures.inherited(child.getError()), turn);
    } else if (run.isStopping()) {
      Stopping.conclude(run, turn);
    } else {
      Lifecycle.fail(run, neverFinished(run.attempt().getChild().getName(), child), turn);
    }
  }

  private static RunFailure neverFinished(String name, ChildEnded child) {
    String detail = child.getError().getMessage();
    return child.getPhase() == WorkflowExecution.Phase.ABORTED
        ? Failures.user(
            "RemoteChildWorkflowExecutionFailed",
            "Child execution %s was aborted. %s".formatted(name, detail).strip())
        : Failures.user(
            "RuntimeExecutionError",
            "Cannot launch child execution %s: %s".formatted(name, detail));
  }
}
