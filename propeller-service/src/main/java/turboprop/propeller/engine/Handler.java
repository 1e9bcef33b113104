package turboprop.propeller.engine;

import turboprop.state.v1.RunWork;

/**
 * One attempt at one kind of work. A handler ends the attempt with {@link Lifecycle#succeed} or
 * {@link Lifecycle#fail}, and knows nothing of retries, timeouts, caching or slots.
 */
interface Handler {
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
   * state what is due. Not called while the run is stopping or awaits an errand.
   */
  default void advance(Run run, Turn turn) {}

  /** Asks whoever has the attempt's outstanding work to stop it. Must not need the run's step. */
  default void interrupt(Run run, String cause, Turn turn) {}

  /** The record has its last phase, which is about to be reported. Must not need the step. */
  default void ended(Run run, Turn turn) {}
}
