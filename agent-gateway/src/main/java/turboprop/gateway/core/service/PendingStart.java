package turboprop.gateway.core.service;

import flyteidl.core.TaskExecution.Phase;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.attempt.AttemptEvent;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.HeldSlots;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.Runner;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.v1.AttemptReport;

/**
 * One attempt's wait for a route and a slot. It begins before the attempt is stored, so it keeps
 * its progress until {@link #reportTo}. Slots are released outside its lock, since that admits
 * others.
 */
final class PendingStart implements AttemptWait {
  /** All that is needed to start. */
  record ReservedStart(Attempt attempt, Runner runner, Reservation reservation) {
    AttemptEvent placed() {
      return new AttemptEvent.Placed(attempt.id(), reservation.placement());
    }
  }

  private final HeldSlots slots = new HeldSlots();
  private @Nullable Cancellable search;
  private @Nullable AttemptReporter reporter;
  private @Nullable AttemptReport update;
  private @Nullable ReservedStart room;
  private boolean cancelled;

  /** Call this once, on the owner's thread. */
  void begin(Uni<ReservedStart> wanted) {
    search = wanted.subscribe().with(this::onRoom, this::onFailure);
  }

  synchronized Optional<ReservedStart> room() {
    return Optional.ofNullable(room);
  }

  /** The attempt is recorded as waiting, so the machine can be told what has happened since. */
  synchronized void reportTo(AttemptReporter recipient) {
    reporter = recipient;
    if (room != null) {
      recipient.send(room.placed());
    } else if (update != null) {
      recipient.report(update);
    }
  }

  @Override
  public void because(String reason) {
    tell(TaskReports.progress(Phase.QUEUED, reason));
  }

  @Override
  public void hold(Slot slot) {
    slots.hold(slot);
  }

  /** Stops waiting, unless the machine has been told of room and may be about to use it. */
  boolean cancelUnlessPlaced() {
    synchronized (this) {
      if (room != null) {
        return false;
      }
      cancelled = true;
    }
    cancel();
    return true;
  }

  void cancel() {
    releaseSlots();
    if (search != null) {
      search.cancel();
    }
  }

  private void onRoom(ReservedStart found) {
    hold(found.reservation().slot());
    synchronized (this) {
      if (!cancelled) {
        room = found;
        if (reporter != null) {
          reporter.send(found.placed());
        }
      }
    }
  }

  private void onFailure(Throwable cause) {
    tell(AttemptFailure.reportOf(cause));
    releaseSlots();
  }

  /** A reason can come late, from a thread that lost the race with the one that found room. */
  private synchronized void tell(AttemptReport report) {
    if (room == null && !cancelled) {
      update = report;
      if (reporter != null) {
        reporter.report(report);
      }
    }
  }

  private void releaseSlots() {
    synchronized (this) {
      cancelled = true;
    }
    slots.close();
  }
}
