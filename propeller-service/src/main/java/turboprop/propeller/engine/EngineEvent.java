package turboprop.propeller.engine;

import java.util.Optional;
import java.util.function.Consumer;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.TaskStatus;

/** The events that the engine handles, apart from timers. */
public sealed interface EngineEvent {
  /** The plan is an accepted execution's workflow if that is cached, which saves a job. */
  record FromAdmin(ExecutionEvent event, Optional<WorkflowPlan> plan) implements EngineEvent {}

  record FromGateway(TaskStatus status) implements EngineEvent {}

  /** A job has finished on another thread. */
  record JobDone(Consumer<EngineContext> outcome) implements EngineEvent {}

  /** Admin's event, or an empty one if this came from elsewhere. */
  default ExecutionEvent event() {
    return ExecutionEvent.getDefaultInstance();
  }
}
