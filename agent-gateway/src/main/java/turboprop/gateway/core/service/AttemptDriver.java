package turboprop.gateway.core.service;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskExecution.Phase;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.attempt.AttemptEffect;
import turboprop.gateway.core.attempt.AttemptEvent;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.state.v1.Placement;

/** Carries out the effects for one attempt. Only the partition owner's thread uses it. */
final class AttemptDriver implements AttemptEffect.Performer {
  /** What a runner needs to find an attempt's work again. */
  record WorkLocation(Placement placement, Optional<ByteString> handle) {}

  private final AttemptDispatcher dispatcher;
  private final long openedNanos = System.nanoTime();
  private @Nullable PendingStart pending;
  private @Nullable AttemptReporter reporter;
  private @Nullable WorkLocation location;
  private AttemptRun run = AttemptRun.ENDED;

  /** Whether the next owner could take up the work with nothing more than is stored. */
  private boolean findable;

  AttemptDriver(AttemptDispatcher dispatcher) {
    this.dispatcher = dispatcher;
  }

  /** Begins the wait, unless it has begun. Gives the placement if there is room already. */
  Optional<Placement> admit(AttemptEffect.Await launch) {
    if (pending == null && reporter == null) {
      pending = dispatcher.admit(launch);
    }
    return room().map(room -> room.reservation().placement());
  }

  void perform(AttemptEffect effect, EventSink<AttemptEvent> sink) {
    if (reporter == null) {
      reporter = dispatcher.reporter(effect.attempt(), sink, () -> run.discard());
    }
    effect.dispatch(this);
  }

  @Override
  public void await(AttemptEffect.Await launch) {
    PendingStart waiting = pending == null ? dispatcher.admit(launch) : pending;
    pending = waiting;
    AttemptReporter reports = requireNonNull(reporter);
    reports.holdProgress();
    waiting.reportTo(reports);
  }

  @Override
  public void start(AttemptEffect.Start effect) {
    AttemptReporter reports = requireNonNull(reporter);
    Optional<PendingStart.ReservedStart> found = room();
    try {
      PendingStart.ReservedStart room = found.orElseThrow();
      Placement placement = room.reservation().placement();
      pending = null;
      findable = placement.getClaims();
      location = new WorkLocation(placement, Optional.empty());
      dispatcher.recordWait(placement, System.nanoTime() - openedNanos);
      reports.holdProgress();
      reports.report(
          TaskReports.progress(placement.getSync() ? Phase.RUNNING : Phase.INITIALIZING, ""));
      run = room.runner().start(room.attempt(), room.reservation(), reports);
    } catch (RuntimeException e) {
      found.ifPresent(room -> room.reservation().slot().release());
      reports.report(AttemptFailure.reportOf(e));
    }
  }

  @Override
  public void find(AttemptEffect.Find effect) {
    if (pending != null) {
      // A repeat of the launch came in the same batch as the takeover.
      pending.cancel();
      pending = null;
    }
    findable = true;
    location = new WorkLocation(effect.placement(), effect.handle());
    run = dispatcher.find(effect, requireNonNull(reporter));
  }

  @Override
  public void stop(AttemptEffect.Stop effect) {
    run.stop();
  }

  /** Starts nothing new, and completes once another gateway could take the attempt over. */
  CompletableFuture<Void> settle() {
    boolean safe =
        pending == null
            ? findable
            : pending.cancelUnlessPlaced()
                || room().filter(room -> room.reservation().placement().getClaims()).isPresent();
    return safe || reporter == null
        ? CompletableFuture.completedFuture(null)
        : reporter.traceable();
  }

  @Override
  public void forget(AttemptEffect.Forget effect) {
    close();
    run.release();
  }

  void detach() {
    close();
    run.detach();
  }

  /** Empty if no work was started, or if its runner could not find it again. */
  Optional<WorkLocation> location() {
    if (location == null || reporter == null) {
      return Optional.empty();
    }
    Placement placement = location.placement();
    Optional<ByteString> handle = reporter.handle().or(location::handle);
    return placement.getClaims() || handle.isPresent()
        ? Optional.of(new WorkLocation(placement, handle))
        : Optional.empty();
  }

  /** Empty until the attempt has been recorded. */
  Optional<Integer> partition() {
    return Optional.ofNullable(reporter).map(AttemptReporter::partition);
  }

  private void close() {
    if (pending != null) {
      pending.cancel();
    }
    if (reporter != null) {
      reporter.close();
    }
  }

  private Optional<PendingStart.ReservedStart> room() {
    return Optional.ofNullable(pending).flatMap(PendingStart::room);
  }
}
