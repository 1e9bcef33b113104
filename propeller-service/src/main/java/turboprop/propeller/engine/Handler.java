package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import turboprop.state.v1.RunWork;

/**
 * One attempt at one kind of work. A handler ends the attempt with {@link Lifecycle#succeed} or
 * {@link Lifecycle#fail}, and knows nothing of retries, timeouts, caching or slots.
 */
interface Handler {
  /** How far an attempt had got when it was stopped. */
  enum Progress {
    /** Its work had ended, so the handler is advanced to end the attempt. */
    FINISHED,
    CUT_SHORT,
    /** Admin has been asked, and its answer advances the run. */
    UNKNOWN;

    static Progress finishedIf(boolean finished) {
      return finished ? FINISHED : CUT_SHORT;
    }
  }

  static Handler of(RunWork work) {
    return switch (work) {
      case WORKFLOW -> WorkflowHandler.INSTANCE;
      case TASK -> TaskHandler.INSTANCE;
      case DYNAMIC -> DynamicHandler.INSTANCE;
      case ECHO -> EchoHandler.INSTANCE;
      case BRANCH -> BranchHandler.INSTANCE;
      case LAUNCH_PLAN -> LaunchPlanHandler.INSTANCE;
      case GATE -> GateHandler.INSTANCE;
      case MAP -> MapHandler.INSTANCE;
      case RUN_WORK_UNSPECIFIED, UNRECOGNIZED ->
          throw new IllegalStateException("Cannot run work of an unknown kind");
    };
  }

  /** Fills in what the run's first report must already show. */
  default void prepare(Run run, Turn turn) {}

  /** Called once for each attempt. */
  default void start(Run run, Turn turn) {}

  /**
   * Called whenever something may have changed, and after a restart, so it must work out from the
   * state what is due. Not called while the run awaits an errand, or is stopping and has not
   * finished.
   */
  default void advance(Run run, Turn turn) {}

  /** Asks whoever has the attempt's outstanding work to stop it. Must not need the run's step. */
  default void interrupt(Run run, String cause, Turn turn) {}

  /** Repeats the request whose answer the attempt waits for, since either may have been lost. */
  default void askAgain(Run run, Turn turn) {}

  /** The attempt was stopped for a timeout, and nothing in it is open or outstanding any more. */
  default Progress progressBy(Run run, Timestamp deadline, Turn turn) {
    return Progress.finishedIf(run.ledger != null && run.ledger.hasRunItsCourse());
  }

  /** The record has its last phase, which is about to be reported. Must not need the step. */
  default void ended(Run run, Turn turn) {}
}
