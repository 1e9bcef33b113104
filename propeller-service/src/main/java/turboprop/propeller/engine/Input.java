package turboprop.propeller.engine;

import java.util.Optional;
import turboprop.propeller.engine.plan.Plan;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.TaskStatus;

/** What can happen to an execution. */
public sealed interface Input permits Input.FromAdmin, Input.FromGateway, Errand.Result {
  /**
   * @param plan the workflow of an accepted execution, if it is at hand; that saves an errand
   */
  record FromAdmin(ExecutionEvent event, Optional<Plan> plan) implements Input {}

  record FromGateway(TaskStatus status) implements Input {}
}
