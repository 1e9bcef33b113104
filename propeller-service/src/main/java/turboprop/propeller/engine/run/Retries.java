package turboprop.propeller.engine.run;

import flyteidl.core.ExecutionError.ErrorKind;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;

/** A run's two retry budgets: one for user errors, and one for system errors. */
public final class Retries {
  private Retries() {}

  /** Takes a retry out of the budget that this failure belongs to, if one is left. */
  static boolean spendOne(NodeRun run, RunFailure failure, EngineRules rules) {
    RunState.Builder state = run.state;
    if (run.isRoot() || run.work() == RunWork.MAP) {
      // A map's elements are retried, not the map.
      return false;
    }
    if (failure.getError().getKind() == ErrorKind.SYSTEM && !rules.ignoreRetryCause()) {
      state.setSystemRetries(state.getSystemRetries() + 1);
      return state.getSystemRetries() <= rules.systemRetries();
    }
    state.setUserRetries(state.getUserRetries() + 1);
    return state.getUserRetries() <= run.step.retries();
  }

  /** Whether this retry is the last that the budget allows. It must not be interruptible. */
  public static boolean isLastAttempt(NodeRun run, EngineRules rules) {
    return rules.ignoreRetryCause()
        ? run.state.getUserRetries() > 0 && run.state.getUserRetries() >= run.step.retries()
        : run.state.getSystemRetries() > 0 && run.state.getSystemRetries() >= rules.systemRetries();
  }
}
