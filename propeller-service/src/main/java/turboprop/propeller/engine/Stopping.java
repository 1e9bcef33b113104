package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecution;
import java.util.Optional;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunStop;
import turboprop.state.v1.RunWork;
import turboprop.v1.ExecutionChanged;
import turboprop.workflow.Text;

/**
 * Ends attempts early, for an abort, a timeout or a failure elsewhere. An attempt has stopped only
 * when all runs inside it have ended and its outstanding work has been confirmed as over. None of
 * this needs a run's graph, so an execution can be stopped even when that is lost.
 */
final class Stopping {
  private Stopping() {}

  /**
   * The run ends ABORTED. This overrides any other reason to stop, so that no retry follows. An
   * abort for a deadline overrides only a later deadline, since what ended the run first stands.
   */
  static void abort(Run run, RunStop abort, Turn turn) {
    RunStop before = run.attempt().getStop();
    boolean overrides =
        abort.hasDeadline()
            ? before.hasDeadline() && Turn.isAfter(before.getDeadline(), abort.getDeadline())
            : before.hasDeadline() || !before.hasAbortCause();
    if (run.isStopping() && !overrides) {
      return;
    }
    String cause =
        Failures.capped(before.hasAbortCause() ? before.getAbortCause() : abort.getAbortCause());
    if (run.isRoot() && !before.hasAbortCause()) {
      Reports.execution(
          ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTING).setReason(cause),
          turn);
    }
    begin(run, abort.toBuilder().setAbortCause(cause).build(), turn);
  }

  /** The attempt fails like this, once it has stopped. */
  static void fail(Run run, RunFailure failure, Turn turn) {
    if (!run.isStopping()) {
      if (run.isRoot()) {
        Reports.failing(failure, turn);
      }
      begin(run, RunStop.newBuilder().setFailure(failure).build(), turn);
    }
  }

  /** Notices reasons to stop and takes a stop further. False if the run should carry on. */
  static boolean advance(Run run, Turn turn) {
    if (Closing.advance(run, turn)) {
      return true;
    }
    Optional<RunStop> dismissal = run.dismissal();
    if (dismissal.isPresent() && run.stage() == RunStage.HELD) {
      Lifecycle.drop(run, turn);
      return true;
    }
    Timestamp limit = dismissal.map(RunStop::getDeadline).orElse(turn.now());
    if (!run.isStopping() && Alarm.DEADLINE.isDueBy(run, limit)) {
      begin(run, timedOut(run), turn);
    }
    dismissal.ifPresent(abort -> abort(run, abort, turn));
    if (!run.isStopping()) {
      return false;
    }
    if (!run.open.isEmpty() || run.attempt().getOutstanding()) {
      return true;
    }
    Handler.Progress progress = progress(run, turn);
    if (progress == Handler.Progress.CUT_SHORT) {
      conclude(run, turn);
    }
    return progress != Handler.Progress.FINISHED;
  }

  /**
   * How far a stopped attempt had got. A timer says only that the time is up: news from before the
   * deadline may be read any time later, so it is the answers to the stop that settle a timeout.
   */
  private static Handler.Progress progress(Run run, Turn turn) {
    RunStop stop = run.attempt().getStop();
    if (run.attempt().getAwaitsCheck()) {
      boolean canCheck =
          !run.step.equals(Step.NONE) && (stop.hasDeadline() || !Waits.isGraceOver(run, turn));
      return Handler.Progress.finishedIf(canCheck);
    }
    if (stop.getFinished() || !stop.hasDeadline()) {
      return Handler.Progress.finishedIf(stop.getFinished());
    }
    Handler.Progress progress =
        run.stage() == RunStage.WORKING
            ? Handler.of(run.work()).progressBy(run, stop.getDeadline(), turn)
            : Caching.progress(run, turn);
    if (progress == Handler.Progress.FINISHED) {
      run.attempt().getStopBuilder().setFinished(true);
      turn.save(run);
    }
    return progress;
  }

  /** The attempt has stopped, as it was asked to. */
  static void conclude(Run run, Turn turn) {
    turn.execution().abandonErrand(run);
    run.noteDone(turn.now());
    RunStop stop = run.attempt().getStop();
    if (stop.hasFailure()) {
      Lifecycle.fail(run, stop.getFailure(), turn);
    } else {
      Lifecycle.aborted(run, stop.getAbortCause(), turn);
    }
  }

  /**
   * The run's work may go on, so neither it nor any run around it may start again, here or in a
   * parent execution.
   */
  static void unconfirmed(Run run, Turn turn) {
    for (Run outer = run; ; outer = outer.parent()) {
      outer.record.setInDoubt(true);
      turn.save(outer);
      if (outer.isRoot()) {
        return;
      }
    }
  }

  /**
   * Asks the gateway again for each stop that it owes, in case Kafka lost question or answer. No
   * status check does that for an execution that admin has ended by itself.
   */
  static void remind(Turn turn) {
    for (Run run : turn.execution().runs.values()) {
      if (run.work() == RunWork.TASK && run.isStopping() && run.attempt().getOutstanding()) {
        Handler.of(run.work()).interrupt(run, cause(run.attempt().getStop()), turn);
      }
    }
  }

  /** Present if the run must not have another attempt. */
  static Optional<String> abortCause(Run run) {
    RunStop stop = run.attempt().getStop();
    return stop.hasAbortCause()
        ? Optional.of(stop.getAbortCause())
        : run.dismissal().map(RunStop::getAbortCause);
  }

  static String cause(RunStop stop) {
    return stop.hasFailure()
        ? Text.shorten(stop.getFailure().getError().getMessage(), 1024)
        : stop.getAbortCause();
  }

  private static void begin(Run run, RunStop stop, Turn turn) {
    boolean first = !run.isStopping();
    run.attempt().setStop(stop);
    turn.save(run);
    turn.schedule(run);
    turn.execution().abandonErrand(run);
    run.open.forEach(turn::schedule);
    // Only a child tells a timeout from an abort, so only a child has to hear of the change.
    boolean isNews = first || (run.work() == RunWork.LAUNCH_PLAN && !stop.hasDeadline());
    if (isNews && run.attempt().getOutstanding()) {
      Handler.of(run.work()).interrupt(run, cause(stop), turn);
    }
  }

  private static RunStop timedOut(Run run) {
    String limit =
        run.step.timeout().map(timeout -> " of " + timeout.toSeconds() + " s").orElse("");
    String message = "Node %s ran past its timeout%s".formatted(run.record.getNodeId(), limit);
    return RunStop.newBuilder()
        .setFailure(Failures.recoverable(Failures.user("TimeoutExpired", message)))
        .setDeadline(run.attempt().getDeadline())
        .build();
  }
}
