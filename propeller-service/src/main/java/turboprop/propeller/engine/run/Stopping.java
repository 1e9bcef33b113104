package turboprop.propeller.engine.run;

import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecution;
import java.util.Optional;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunStop;
import turboprop.state.v1.RunWork;
import turboprop.v1.ExecutionChanged;
import turboprop.workflow.Text;
import turboprop.workflow.Times;

/**
 * Ends attempts early, for an abort, a timeout or a failure elsewhere. An attempt has stopped only
 * when all runs inside it have ended and its outstanding work has been confirmed as over. None of
 * this needs a run's graph, so an execution can be stopped even when that is lost.
 */
public final class Stopping {
  private Stopping() {}

  /**
   * Stops the run, which ends ABORTED. An ordinary abort overrides any other reason to stop, so no
   * retry follows. An abort for a deadline overrides only a later deadline.
   */
  public static void abort(NodeRun run, RunStop abort, EngineContext ctx) {
    RunStop before = run.attempt().getStop();
    boolean overrides =
        abort.hasDeadline()
            ? before.hasDeadline() && Times.isAfter(before.getDeadline(), abort.getDeadline())
            : before.hasDeadline() || !before.hasAbortCause();
    if (run.isStopping() && !overrides) {
      return;
    }
    String cause =
        RunFailures.capped(before.hasAbortCause() ? before.getAbortCause() : abort.getAbortCause());
    if (run.isRoot() && !before.hasAbortCause()) {
      RunReports.execution(
          ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTING).setReason(cause),
          ctx);
    }
    begin(run, abort.toBuilder().setAbortCause(cause).build(), ctx);
  }

  /** Stops the attempt, which then ends with this failure. */
  public static void fail(NodeRun run, RunFailure failure, EngineContext ctx) {
    if (!run.isStopping()) {
      if (run.isRoot()) {
        RunReports.failing(failure, ctx);
      }
      begin(run, RunStop.newBuilder().setFailure(failure).build(), ctx);
    }
  }

  /** Starts a stop if there is a reason, and continues one. False if the run should carry on. */
  static boolean advance(NodeRun run, EngineContext ctx) {
    if (RunFinalizer.advance(run, ctx)) {
      return true;
    }
    Optional<RunStop> outerStop = run.outerStop();
    if (outerStop.isPresent() && run.stage() == RunStage.HELD) {
      RunLifecycle.drop(run, ctx);
      return true;
    }
    Timestamp limit = outerStop.map(RunStop::getDeadline).orElse(ctx.now());
    if (!run.isStopping() && RunTimer.DEADLINE.isDueBy(run, limit)) {
      begin(run, timedOut(run, ctx.rules().nodes()), ctx);
    }
    outerStop.ifPresent(abort -> abort(run, abort, ctx));
    if (!run.isStopping()) {
      return false;
    }
    if (!run.open.isEmpty() || run.attempt().getOutstanding()) {
      return true;
    }
    NodeHandler.Progress progress = progress(run, ctx);
    if (progress == NodeHandler.Progress.CUT_SHORT) {
      conclude(run, ctx);
    }
    return progress != NodeHandler.Progress.FINISHED;
  }

  /**
   * How far a stopped attempt had got. The timer alone does not decide a timeout, because a result
   * from before the deadline may be read long after it. The answers to the stop decide.
   */
  private static NodeHandler.Progress progress(NodeRun run, EngineContext ctx) {
    RunStop stop = run.attempt().getStop();
    if (run.attempt().getAwaitsCheck()) {
      boolean canCheck =
          !run.step.equals(PlanStep.NONE)
              && (stop.hasDeadline() || !RunTimer.isGraceOver(run, ctx));
      return NodeHandler.Progress.finishedIf(canCheck);
    }
    if (stop.getFinished() || !stop.hasDeadline()) {
      return NodeHandler.Progress.finishedIf(stop.getFinished());
    }
    NodeHandler.Progress progress =
        run.stage() == RunStage.WORKING
            ? run.handler().progressBy(run, stop.getDeadline(), ctx)
            : Caching.progress(run, ctx);
    if (progress == NodeHandler.Progress.FINISHED) {
      run.attempt().getStopBuilder().setFinished(true);
      ctx.save(run);
    }
    return progress;
  }

  /** Ends an attempt that has stopped, with the failure or abort that stopped it. */
  public static void conclude(NodeRun run, EngineContext ctx) {
    ctx.execution().abandonJob(run);
    run.noteDone(ctx.now());
    RunStop stop = run.attempt().getStop();
    if (stop.hasFailure()) {
      RunLifecycle.fail(run, stop.getFailure(), ctx);
    } else {
      RunLifecycle.aborted(run, stop.getAbortCause(), ctx);
    }
  }

  /**
   * Marks that the run's work may still be running. Neither it nor any outer run may then be
   * retried, in this execution or in a parent execution.
   */
  public static void unconfirmed(NodeRun run, EngineContext ctx) {
    for (NodeRun outer = run; ; outer = outer.parent()) {
      outer.state.setInDoubt(true);
      ctx.save(outer);
      if (outer.isRoot()) {
        return;
      }
    }
  }

  /**
   * Repeats each abort that the gateway has not answered, in case Kafka lost a record. Status
   * checks do not cover an execution that admin has ended by itself.
   */
  public static void remind(EngineContext ctx) {
    for (NodeRun run : ctx.execution().runs.values()) {
      if (run.work() == RunWork.TASK && run.isStopping() && run.attempt().getOutstanding()) {
        run.handler().interrupt(run, cause(run.attempt().getStop()), ctx);
      }
    }
  }

  /** Present if the run must not have another attempt. */
  public static Optional<String> abortCause(NodeRun run) {
    RunStop stop = run.attempt().getStop();
    return stop.hasAbortCause()
        ? Optional.of(stop.getAbortCause())
        : run.outerStop().map(RunStop::getAbortCause);
  }

  public static String cause(RunStop stop) {
    return stop.hasFailure()
        ? Text.shorten(stop.getFailure().getError().getMessage(), 1024)
        : stop.getAbortCause();
  }

  private static void begin(NodeRun run, RunStop stop, EngineContext ctx) {
    boolean first = !run.isStopping();
    run.attempt().setStop(stop);
    ctx.saveAndSchedule(run);
    ctx.execution().abandonJob(run);
    run.open.forEach(ctx::schedule);
    // Only a child execution treats a timeout and an abort differently, so only it is told again.
    boolean mustTell = first || (run.work() == RunWork.LAUNCH_PLAN && !stop.hasDeadline());
    if (mustTell && run.attempt().getOutstanding()) {
      run.handler().interrupt(run, cause(stop), ctx);
    }
  }

  /** No retry follows the deadline for all attempts. */
  private static RunStop timedOut(NodeRun run, NodeDefaults defaults) {
    boolean isForAll = run.state.getActiveDeadline().equals(run.attempt().getDeadline());
    String limit =
        (isForAll ? defaults.activeTimeout(run) : defaults.timeout(run))
            .map(timeout -> " of " + timeout.toSeconds() + " s")
            .orElse("");
    String message =
        "Node %s ran past its %s%s"
            .formatted(run.state.getNodeId(), isForAll ? "active deadline" : "timeout", limit);
    RunFailure failure = RunFailures.user("TimeoutExpired", message);
    return RunStop.newBuilder()
        .setFailure(isForAll ? failure : RunFailures.recoverable(failure))
        .setDeadline(run.attempt().getDeadline())
        .build();
  }
}
