package turboprop.propeller.engine;

import flyteidl.core.WorkflowExecution;
import java.util.Optional;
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

  /** The run ends ABORTED. This overrides any other reason to stop, so that no retry follows. */
  static void abort(Run run, String cause, Turn turn) {
    if (run.attempt().getStop().hasAbortCause()) {
      return;
    }
    String capped = Failures.capped(cause);
    if (run.isRoot()) {
      Reports.execution(
          ExecutionChanged.newBuilder()
              .setPhase(WorkflowExecution.Phase.ABORTING)
              .setReason(capped),
          turn);
    }
    begin(run, RunStop.newBuilder().setAbortCause(capped).build(), turn);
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
    Optional<String> dismissal = run.dismissal();
    if (dismissal.isPresent() && run.stage() == RunStage.HELD) {
      Lifecycle.drop(run, turn);
      return true;
    }
    if (dismissal.isPresent()) {
      abort(run, dismissal.get(), turn);
    } else if (!run.isStopping() && Alarm.DEADLINE.isDue(run, turn)) {
      fail(run, timedOut(run), turn);
    }
    if (!run.isStopping()) {
      return false;
    }
    if (run.open.isEmpty() && !run.attempt().getOutstanding()) {
      conclude(run, turn);
    }
    return true;
  }

  /** The attempt has stopped, as it was asked to. */
  static void conclude(Run run, Turn turn) {
    RunStop stop = run.attempt().getStop();
    if (stop.hasFailure()) {
      Lifecycle.fail(run, stop.getFailure(), turn);
    } else {
      Lifecycle.aborted(run, stop.getAbortCause(), turn);
    }
  }

  /** The run's work may go on, so neither it nor any run around it may start again. */
  static void unconfirmed(Run run, Turn turn) {
    for (Run outer = run; !outer.isRoot(); outer = outer.parent()) {
      outer.record.setInDoubt(true);
      turn.save(outer);
    }
  }

  /** Asks the gateway again for each stop that it owes, in case Kafka lost question or answer. */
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
    return stop.hasAbortCause() ? Optional.of(stop.getAbortCause()) : run.dismissal();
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
    if (first) {
      turn.execution().abandonErrand(run);
      run.open.forEach(turn::schedule);
      if (run.attempt().getOutstanding()) {
        Handler.of(run.work()).interrupt(run, cause(stop), turn);
      }
    }
  }

  private static RunFailure timedOut(Run run) {
    String limit =
        run.step.timeout().map(timeout -> " of " + timeout.toSeconds() + " s").orElse("");
    String message = "Node %s ran past its timeout%s".formatted(run.record.getNodeId(), limit);
    return Failures.recoverable(Failures.user("TimeoutExpired", message));
  }
}
