package turboprop.gateway.core.attempt;

import com.google.protobuf.ByteString;
import java.time.Instant;
import java.util.Optional;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.TaskCommand;

/** What can happen to an attempt. */
public sealed interface AttemptEvent {
  AttemptId attempt();

  /** Calls the lifecycle's method for this event. */
  void dispatch(AttemptLifecycle lifecycle);

  /**
   * A record from propeller.
   *
   * @param room for a launch, where the attempt could start at once
   */
  record Commanded(TaskCommand command, Optional<Placement> room) implements AttemptEvent {
    @Override
    public AttemptId attempt() {
      return command.getAttempt();
    }

    @Override
    public void dispatch(AttemptLifecycle lifecycle) {
      lifecycle.onCommand(command, room);
    }
  }

  /** A runner has room for an attempt that had to wait. */
  record Placed(AttemptId attempt, Placement placement) implements AttemptEvent {
    @Override
    public void dispatch(AttemptLifecycle lifecycle) {
      lifecycle.onPlaced(attempt, placement);
    }
  }

  /** The work exists, and can be found again by this handle. */
  record Created(AttemptId attempt, ByteString handle) implements AttemptEvent {
    @Override
    public void dispatch(AttemptLifecycle lifecycle) {
      lifecycle.onCreated(attempt, handle);
    }
  }

  /** Progress, or the end of the work. */
  record Reported(AttemptId attempt, AttemptReport report) implements AttemptEvent {
    @Override
    public void dispatch(AttemptLifecycle lifecycle) {
      lifecycle.onReported(attempt, report);
    }
  }

  /** The work is being stopped, and its runner needs until {@code due}. */
  record StopDelayed(AttemptId attempt, String reason, Instant due) implements AttemptEvent {
    @Override
    public void dispatch(AttemptLifecycle lifecycle) {
      lifecycle.onStopDelayed(attempt, reason, due);
    }
  }

  /** The attempt has failed, and its work may still exist. */
  record GaveUp(AttemptId attempt, AttemptReport failure) implements AttemptEvent {
    @Override
    public void dispatch(AttemptLifecycle lifecycle) {
      lifecycle.onGaveUp(attempt, failure);
    }
  }
}
