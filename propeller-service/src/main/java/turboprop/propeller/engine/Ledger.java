package turboprop.propeller.engine;

import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunRecord;

/**
 * What a run remembers about the runs inside it. It is rebuilt by telling it of their records in
 * any order, so it must come to the same state whatever that order is.
 */
sealed interface Ledger permits Scope, Fanout, BranchHandler.Choice {
  Step stepAt(int position);

  void begun(int position);

  void ended(RunRecord inner, Agenda agenda);

  /** Whether the runs that have ended settle the outcome, with none cut short or left to begin. */
  boolean hasRunItsCourse();
}
