package turboprop.propeller.engine;

import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunFailure;
import turboprop.v1.StatusCheck;

/**
 * Ends an execution whose latest commits propeller's database has lost. Admin and the gateway have
 * acted on those commits, so carrying on from the rows could run work twice.
 */
final class StateLoss {
  static final String ADMIN_KNOWS_MORE = "admin has recorded transitions that propeller has not";

  /** Leaves room for a million numbers a second, and stays exact in JSON. */
  private static final int BITS_PER_SECOND = 20;

  private StateLoss() {}

  /** Whether admin has a transition from this cluster that the rows have yet to number. */
  static boolean isShownBy(StatusCheck check, Execution execution) {
    return check.getRecorded() >= Math.max(1, check.getNextSequence())
        && check.getRecorded() >= execution.progress.getNextTransition();
  }

  /**
   * Stops all the execution's work, also what the lost commits launched, and fails it in doubt. One
   * that was being stopped already keeps its reason. Does nothing before the acceptance.
   */
  static void fail(Turn turn, String cause) {
    fail(turn, cause, 0);
  }

  /**
   * @param recorded a number that a transition is known to have had
   */
  static void fail(Turn turn, String cause, long recorded) {
    Execution execution = turn.execution();
    Run root = execution.root().orElse(null);
    if (root == null) {
      return;
    }
    skipNumbers(execution.progress, recorded, turn.now().getSeconds());
    Stopping.unconfirmed(root, turn);
    Stopping.fail(root, failure(cause), turn);
    turn.check(AttemptChecks.NONE_WANTED);
  }

  static RunFailure failure(String cause) {
    return Failures.system(
        "StateLost",
        "Propeller's database has lost the latest state of this execution: %s. Recover the execution to go on from what admin has recorded"
            .formatted(cause));
  }

  /** The new numbers rise with the time, since an earlier skip may be among the lost commits. */
  static void skipNumbers(ExecutionProgress.Builder progress, long recorded, long epochSeconds) {
    long unused = Math.max(Salvage.AFTER_ALL_NUMBERS, epochSeconds << BITS_PER_SECOND);
    progress
        .setNextTransition(Math.max(unused, Math.max(progress.getNextTransition(), recorded + 1)))
        .setLastCommand(Math.max(unused, progress.getLastCommand()));
  }
}
