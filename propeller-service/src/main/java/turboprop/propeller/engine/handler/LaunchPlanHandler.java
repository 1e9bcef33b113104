package turboprop.propeller.engine.handler;

import flyteidl.core.WorkflowExecution;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeHandler.AdminView;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunLifecycle;
import turboprop.propeller.engine.run.Stopping;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunWork;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.ChildEnded;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

/** Has admin start a child execution, and ends as the child does. */
public final class LaunchPlanHandler extends NodeHandler {
  LaunchPlanHandler() {
    super(NodeChanged.Kind.LAUNCH_PLAN, SlotUse.INDIRECT);
  }

  @Override
  public void prepare(NodeRun run, EngineContext ctx) {
    run.attempt().setChild(ctx.execution().childId(run));
  }

  @Override
  public void start(NodeRun run, EngineContext ctx) {
    ChildLaunchRequested.Builder request =
        ChildLaunchRequested.newBuilder()
            .setRequester(run.attemptId())
            .setName(run.attempt().getChild().getName())
            .setLaunchPlan(run.step.callee().getId())
            .setInputs(run.state.getInputs());
    run.prior
        .filter(prior -> run.state.getAttemptNumber() == 0)
        .filter(NodeChanged::hasChild)
        .ifPresent(prior -> request.setRecoverFrom(prior.getChild()));
    run.attempt().setOutstanding(true);
    ctx.report(Transition.newBuilder().setChildLaunchRequested(request));
  }

  /** Admin does not say when a child starts, so a mapped one stays in the window until it ends. */
  @Override
  public boolean isLaunching(NodeRun run) {
    return run.isElement();
  }

  @Override
  public boolean isAnswerLost(NodeRun run, AdminView admin, EngineContext ctx) {
    return run.attempt().getOutstanding() && admin.hasClosed(run);
  }

  @Override
  public void askAgain(NodeRun run, EngineContext ctx) {
    if (!run.attempt().getOutstanding()) {
      return;
    }
    if (run.isStopping()) {
      interrupt(run, Stopping.cause(run.attempt().getStop()), ctx);
    } else if (run.outerStop().isEmpty()) {
      start(run, ctx);
    }
  }

  @Override
  public void interrupt(NodeRun run, String cause, EngineContext ctx) {
    ChildAbortRequested.Builder request =
        ChildAbortRequested.newBuilder()
            .setRequester(run.attemptId())
            .setName(run.attempt().getChild().getName())
            .setCause(cause);
    if (run.attempt().getStop().hasDeadline()) {
      request.setDeadline(run.attempt().getStop().getDeadline());
    }
    ctx.report(Transition.newBuilder().setChildAbortRequested(request));
  }

  public static void onChildEnded(ChildEnded child, EngineContext ctx) {
    ctx.execution()
        .at(child.getRequester())
        .filter(run -> run.work() == RunWork.LAUNCH_PLAN && run.attempt().getOutstanding())
        .ifPresent(run -> conclude(run, child, ctx));
  }

  /** Handling this answer threw an exception, so only the fact that the child has ended is used. */
  public static void onUnusableEnd(ChildEnded child, EngineContext ctx) {
    ChildEnded.Builder over =
        child.toBuilder()
            .setPhase(WorkflowExecution.Phase.FAILED)
            .setError(RunFailures.internal("the child's result could not be handled").getError());
    onChildEnded(over.build(), ctx);
  }

  private static void conclude(NodeRun run, ChildEnded child, EngineContext ctx) {
    run.attempt().setOutstanding(false);
    run.noteDone(ctx.during(run, child.getEndedAt()));
    if (child.getInDoubt()) {
      Stopping.unconfirmed(run, ctx);
    }
    if (child.getPhase() == WorkflowExecution.Phase.SUCCEEDED) {
      RunLifecycle.succeed(run, child.getOutputs(), ctx);
    } else if (child.getPhase() == WorkflowExecution.Phase.FAILED) {
      RunLifecycle.fail(run, RunFailures.inherited(child.getError()), ctx);
    } else if (run.isStopping()) {
      Stopping.conclude(run, ctx);
    } else {
      RunLifecycle.fail(run, neverFinished(run.attempt().getChild().getName(), child), ctx);
    }
  }

  private static RunFailure neverFinished(String name, ChildEnded child) {
    String detail = child.getError().getMessage();
    if (child.getPhase() == WorkflowExecution.Phase.ABORTED) {
      String message = "Child execution %s was aborted. %s".formatted(name, detail).strip();
      return RunFailures.user("RemoteChildWorkflowExecutionFailed", message);
    }
    String message = "Cannot launch child execution %s: %s".formatted(name, detail);
    return RunFailures.user("RuntimeExecutionError", message);
  }
}
