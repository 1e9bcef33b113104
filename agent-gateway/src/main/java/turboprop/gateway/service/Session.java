package turboprop.gateway.service;

import flyteidl.core.TaskExecution.Phase;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.attempt.AttemptEffect;
import turboprop.gateway.attempt.AttemptEvent;
import turboprop.gateway.runner.Run;
import turboprop.gateway.task.AttemptFailure;
import turboprop.gateway.task.Reports;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.state.v1.Placement;

/** What this gateway is doing about one attempt. Only the owner's thread uses it. */
final class Session {
  private final Dispatch dispatch;
  private final long openedNanos = System.nanoTime();
  private @Nullable Admission admission;
  private @Nullable Reporter reporter;
  private Run run = Run.ENDED;

  /** Whether the next owner could take up the work with nothing more than is stored. */
  private boolean findable;

  Session(Dispatch dispatch) {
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
    Admission waiting = admission == null ? dispatch.admit(launch) : admission;
    admission = waiting;
    Reporter news = reporter(launch, sink);
    news.beQuiet();
    waiting.reportTo(news);
  }

  void start(AttemptEffect.Start effect, EventSink<AttemptEvent> sink) {
    Reporter news = reporter(effect, sink);
    Optional<Admission.Room> found = room();
    try {
      Admission.Room room = found.orElseThrow();
      Placement placement = room.reservation().placement();
      admission = null;
      findable = placement.getClaims();
      dispatch.recordWait(placement, System.nanoTime() - openedNanos);
      news.beQuiet();
      news.report(Reports.progress(placement.getSync() ? Phase.RUNNING : Phase.INITIALIZING, ""));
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
    return Optional.ofNullable(reporter).map(Reporter::partition);
  }

  private void close() {
    if (admission != null) {
      admission.cancel();
    }
    if (reporter != null) {
      reporter.close();
    }
  }

  private Optional<Admission.Room> room() {
    return Optional.ofNullable(admission).flatMap(Admission::room);
  }

  private Reporter reporter(AttemptEffect effect, EventSink<AttemptEvent> sink) {
    if (reporter == null) {
      reporter = dispatch.reporter(effect.attempt(), sink, () -> run.discard());
    }
    return reporter;
  }
}
