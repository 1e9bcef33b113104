package turboprop.gateway.core.routing;

import io.smallrye.mutiny.Uni;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.state.v1.Placement;

/** Chooses the runner, and the deployment within it, for each attempt. */
public interface Router {
  /**
   * Starts nothing and never blocks. An answer given during subscription saves the attempt a
   * commit. The result may be cancelled, and fails with {@link AttemptFailure} if nothing can run
   * the task.
   */
  Uni<Placement> route(Attempt attempt, AttemptWait wait);
}
