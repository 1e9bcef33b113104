package turboprop.propeller.engine.run;

import turboprop.propeller.engine.plan.PlanStep;
import turboprop.state.v1.RunState;

/**
 * What a graph, map or branch knows about the runs inside it. After a restart it is told of their
 * stored states in any order, so the result must not depend on that order.
 */
public interface RunTracker {
  PlanStep stepAt(int position);

  void begun(int position);

  void ended(RunState inner, WorkQueue queue);

  /** Whether the ended runs decide the outcome, with none aborted and none left to begin. */
  boolean isComplete();
}
