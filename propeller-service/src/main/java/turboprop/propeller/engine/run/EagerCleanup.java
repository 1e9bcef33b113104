package turboprop.propeller.engine.run;

import turboprop.v1.EagerChildrenAbortRequested;
import turboprop.v1.EagerChildrenEnded;
import turboprop.v1.Transition;

/**
 * Stops the executions that eager tasks have launched, once no attempt can use them. They outlive
 * an attempt, because a retry reuses them. A child names only its parent execution, so all children
 * are stopped together, when the execution's last eager task ends.
 */
public final class EagerCleanup {
  private EagerCleanup() {}

  public static void keepFor(NodeRun run, EngineContext ctx) {
    run.state.setKeepsEagerChildren(true);
    ctx.execution().eagerKeepers.add(run);
    ctx.save(run);
  }

  /**
   * Called when a run has its outcome. If it failed, an outer run that can retry keeps the
   * children. If no run keeps them any more, this run waits for them to be stopped.
   */
  static void release(NodeRun run, EngineContext ctx) {
    if (!ctx.execution().eagerKeepers.remove(run)) {
      return;
    }
    run.state.setKeepsEagerChildren(false);
    for (NodeRun outer = run.parent();
        !run.state.hasOutputs() && !outer.isRoot();
        outer = outer.parent()) {
      if (outer.state.getUserRetries() < outer.step.retries()) {
        keepFor(outer, ctx);
        return;
      }
    }
    if (ctx.execution().eagerKeepers.isEmpty()) {
      run.attempt().getClosingBuilder().setAwaitsEagerChildren(true);
    }
  }

  static void abort(NodeRun run, EngineContext ctx) {
    var request = EagerChildrenAbortRequested.newBuilder().setRequester(run.attemptId());
    request.setLaunchedBefore(run.attempt().getAskedAt());
    ctx.report(Transition.newBuilder().setEagerChildrenAbortRequested(request));
  }

  public static void onEnded(EagerChildrenEnded answer, EngineContext ctx) {
    NodeRun run = RunFinalizer.answered(answer.getRequester(), ctx);
    if (run != null) {
      run.attempt().getClosingBuilder().setAwaitsEagerChildren(false);
      if (answer.getInDoubt()) {
        Stopping.unconfirmed(run, ctx);
      }
    }
  }
}
