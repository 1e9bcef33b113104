package turboprop.propeller.engine.reconcile;

import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.Stopping;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunFailure;
import turboprop.v1.StatusCheck;

/**
 * Ends an execution whose latest commits propeller's database has lost. Admin and the gateway have
 * acted on those commits, so carrying on from the rows could run work twice.
 */
public final class StateLoss {
  public static final String ADMIN_KNOWS_MORE =
      "admin has recorded transitions that propeller has not";

  /** Allows a million sequence numbers a second, and keeps them exact as JSON numbers. */
  private static final int BITS_PER_SECOND = 20;

  private StateLoss() {}

  /** Whether admin has a transition from this cluster with a number that propeller has not used. */
  public static boolean isShownBy(StatusCheck check, Execution execution) {
    return check.getRecorded() >= Math.max(1, check.getNextSequence())
        && check.getRecorded() >= execution.progress.getNextTransition();
  }

  /**
   * Stops all the execution's work, including what the lost commits launched, and fails it as in
   * doubt. An execution that was already stopping keeps its reason. Does nothing to one that has
   * not been accepted.
   *
   * @param recorded the highest transition number known to have been used, or 0
   */
  public static void fail(EngineContext ctx, String cause, long recorded) {
    Execution execution = ctx.execution();
    NodeRun root = execution.root().orElse(null);
    if (root == null) {
      return;
    }
    skipNumbers(execution.progress, recorded, ctx.now().getSeconds());
    Stopping.unconfirmed(root, ctx);
    Stopping.fail(root, failure(cause), ctx);
    ctx.check(ExecutionReconciler.NONE_WANTED);
  }

  static RunFailure failure(String cause) {
    return RunFailures.system(
        "StateLost",
        "Propeller's database has lost the latest state of this execution: %s. Recover the execution to go on from what admin has recorded"
            .formatted(cause));
  }

  /**
   * Moves the sequence numbers past any that lost commits may have used. They are derived from the
   * time, since an earlier skip may itself have been lost.
   */
  static void skipNumbers(ExecutionProgress.Builder progress, long recorded, long epochSeconds) {
    long unused = Math.max(Execution.AFTER_ALL_NUMBERS, epochSeconds << BITS_PER_SECOND);
    progress
        .setNextTransition(Math.max(unused, Math.max(progress.getNextTransition(), recorded + 1)))
        .setLastCommand(Math.max(unused, progress.getLastCommand()));
  }
}
