package turboprop.propeller.engine;

import flyteidl.core.ExecutionError.ErrorKind;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunWork;

/** A run's two budgets: the user's retries, and the platform's for its own faults. */
final class Retries {
  private Retries() {}

  /** Takes a retry out of the budget that this failure belongs to, if one is left. */
  static boolean spendOne(Run run, RunFailure failure, Rules rules) {
    RunRecord.Builder record = run.record;
    if (run.isRoot() || run.work() == RunWork.MAP) {
      // Its elements have had their retries.
      return false;
    }
    if (failure.getError().getKind() == ErrorKind.SYSTEM && !rules.ignoreRetryCause()) {
      record.setSystemRetries(record.getSystemRetries() + 1);
      return record.getSystemRetries() <= rules.systemRetries();
    }
    record.setUserRetries(record.getUserRetries() + 1);
    return record.getUserRetries() <= run.step.retries();
  }

  /** After interruptions, the last attempt that the budget allows runs where there are none. */
  static boolean isLastChance(Run run, Rules rules) {
    return rules.ignoreRetryCause()
        ? run.record.getUserRetries() > 0 && run.record.getUserRetries() >= run.step.retries()
        : run.record.getSystemRetries() > 0
            && run.record.getSystemRetries() >= rules.systemRetries();
  }
}
