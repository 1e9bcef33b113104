package turboprop.gateway.core.service;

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

/** What this gateway is doing about one attempt. Only the owner's thread uses it. */
final class AttemptDriver {
  private final AttemptDispatcher dispatch;
  private final long openedNanos = System.nanoTime();
  private @Nullable PendingStart admission;
  private @Nullable AttemptReporter reporter;
  private AttemptRun run = AttemptRun.ENDED;

  /** Whether the next owner could take up the work with nothing more than is stored. */
  private boolean findable;

  AttemptDriver(AttemptDispatcher dispatch) {
    this.dispatch = dispatch;
  }

  /** Begins the wait, unless it has begun. Gives the placement if there is room already. */
  Optional<Placement> admit(AttemptEffect.Await launch) {
    if (admission == null && reporter == null) {
      admission = dispatch.admit(launch);
    }
    return room().map(room -> room.reservation().placement());
  }

  void await(AttemptEffect.Await launch, EventSink<AttemptEvent> sink) {
    PendingStart waiting = admission == null ? dispatch.admit(launch) : admission;
    admission = waiting;
    AttemptReporter news = reporter(launch, sink);
    news.beQuiet();
    waiting.reportTo(news);
  }

  void start(AttemptEffect.Start effect, EventSink<AttemptEvent> sink) {
    AttemptReporter news = reporter(effect, sink);
    Optional<PendingStart.Room> found = room();
    try {
      PendingStart.Room room = found.orElseThrow();
      Placement placement = room.reservation().placement();
      admission = null;
      findable = placement.getClaims();
      dispatch.recordWait(placement, System.nanoTime() - openedNanos);
      news.beQuiet();
      news.report(
          TaskReports.progress(placement.getSync() ? Phase.RUNNING : Phase.INITIALIZING, ""));
      run = room.runner().start(room.attempt(), room.reservation(), news);
    } catch (RuntimeException e) {
      found.ifPresent(room -> room.reservation().slot().release());
      news.report(AttemptFailure.reportOf(e));
    }
  }

  void find(AttemptEffect.Find effect, EventSink<AttemptEvent> sink) {
    if (admission != null) {
      // A repeat of the launch came in the same batch as the takeover.
      admission.cancel();
      admission = null;
    }
    findable = true;
    run = dispatch.find(effect, reporter(effect, sink));
  }

  void stop() {
    run.stop();
  }

  /** Starts nothing new, and completes when a change of owner would fail nothing. */
  CompletableFuture<Void> settle() {
    boolean safe =
        admission == null
            ? findable
            : admission.cancelUnlessPlaced()
                || room().filter(room -> room.reservation().placement().getClaims()).isPresent();
    return safe || reporter == null
        ? CompletableFuture.completedFuture(null)
        : reporter.traceable();
  }

  void forget() {
    close();
    run.release();
  }

  void detach() {
    close();
    run.detach();
  }

  /** Empty until the attempt has been recorded. */
  Optional<Integer> partition() {
    return Optional.ofNullable(reporter).map(AttemptReporter::partition);
  }

  private void close() {
    if (admission != null) {
      admission.cancel();
    }
    if (reporter != null) {
      reporter.close();
    }
  }

  private Optional<PendingStart.Room> room() {
    return Optional.ofNullable(admission).flatMap(PendingStart::room);
  }

  private AttemptReporter reporter(AttemptEffect effect, EventSink<AttemptEvent> sink) {
    if (reporter == null) {
      reporter = dispatch.reporter(effect.attempt(), sink, () -> run.discard());
    }
    return reporter;
  }
}
