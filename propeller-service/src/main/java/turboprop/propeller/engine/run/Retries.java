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
    return state.getUserRetries() <= rules.nodes().retries(run);
  }

  /** Whether the run has failed too often to be interruptible. A first attempt never has. */
  public static boolean isPastInterruptible(NodeRun run, EngineRules rules) {
    boolean oneBudget = rules.ignoreRetryCause();
    long failures = oneBudget ? run.state.getUserRetries() : run.state.getSystemRetries();
    long attempts = 1L + (oneBudget ? rules.nodes().retries(run) : rules.systemRetries());
    int threshold = rules.nodes().interruptibleFailures();
    return failures > 0 && failures >= (threshold > 0 ? threshold : attempts + threshold);
  }
}
