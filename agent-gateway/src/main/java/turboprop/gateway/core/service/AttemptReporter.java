package turboprop.gateway.core.service;

import com.google.protobuf.ByteString;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.attempt.AttemptEvent;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.machine.Records;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;

/**
 * Passes news of one attempt to the machine. Progress is held back for a moment, because each
 * status costs a commit in every service, and most waits and many tasks are over by then. Progress
 * that says nothing new, as most polls of a job do, is dropped.
 */
final class AttemptReporter implements RunObserver {
  private static final Logger LOG = Logger.getLogger(AttemptReporter.class);
  private static final Duration QUIET_TIME = Duration.ofMillis(250);

  private final AttemptId id;
  private final EventSink<AttemptEvent> sink;
  private final ScheduledExecutorService timers;
  private final Runnable onHandleLost;
  private final CompletableFuture<Void> traceable = new CompletableFuture<>();
  private volatile @Nullable ByteString handle;
  private @Nullable Future<?> quiet;
  private @Nullable AttemptReport heldBack;
  private @Nullable AttemptReport lastProgress;

  AttemptReporter(
      AttemptId id,
      EventSink<AttemptEvent> sink,
      ScheduledExecutorService timers,
      Runnable onHandleLost) {
    this.onHandleLost = onHandleLost;
    this.id = id;
    this.sink = sink;
    this.timers = timers;
  }

  /** Completes once the attempt's handle or its end is in the sink. */
  CompletableFuture<Void> traceable() {
    return traceable;
  }

  /** The handle that the runner has given, whether it is stored or not. */
  Optional<ByteString> handle() {
    return Optional.ofNullable(handle);
  }

  int partition() {
    return sink.partition();
  }

  /** Starts the quiet time afresh, and drops whatever progress was held back. */
  synchronized void holdProgress() {
    cancelQuietTime();
    quiet = timers.schedule(this::sendHeldProgress, QUIET_TIME.toMillis(), TimeUnit.MILLISECONDS);
  }

  synchronized void send(AttemptEvent event) {
    cancelQuietTime();
    sink.send(event);
  }

  @Override
  public void created(ByteString handle) {
    this.handle = handle;
    sink.send(new AttemptEvent.Created(id, handle), onHandleLost);
    traceable.complete(null);
  }

  @Override
  public void report(AttemptReport report) {
    if (TaskReports.isFinal(report)) {
      logIfFailed(report);
      send(new AttemptEvent.Reported(id, TaskReports.endedBy(report, Instant.now())));
      traceable.complete(null);
    } else {
      progress(report);
    }
  }

  @Override
  public void giveUp(AttemptReport failure) {
    logIfFailed(failure);
    send(new AttemptEvent.GaveUp(id, failure));
  }

  @Override
  public void stopDelayed(String reason, Instant due) {
    synchronized (this) {
      lastProgress = null;
    }
    send(new AttemptEvent.StopDelayed(id, reason, due));
  }

  void close() {
    cancelQuietTime();
    traceable.complete(null);
  }

  /** Logs only the error's code: its message may hold a project's data. */
  private void logIfFailed(AttemptReport report) {
    if (report.hasError()) {
      String code = report.getError().getCode().replaceAll("\\p{Cc}", " ");
      ExecutionLog.about(
          sink.entity(),
          () ->
              LOG.infof("Attempt %s of %s failed: %.200s", Records.name(id), sink.entity(), code));
    }
  }

  private synchronized void progress(AttemptReport report) {
    if (quiet != null) {
      heldBack = report;
    } else if (!report.equals(lastProgress)) {
      lastProgress = report;
      sink.send(new AttemptEvent.Reported(id, report));
    }
  }

  private synchronized void sendHeldProgress() {
    AttemptReport report = heldBack;
    cancelQuietTime();
    if (report != null) {
      progress(report);
    }
  }

  private synchronized void cancelQuietTime() {
    if (quiet != null) {
      quiet.cancel(false);
    }
    quiet = null;
    heldBack = null;
  }
}
