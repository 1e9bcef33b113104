package turboprop.gateway.runners.process;

import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskLog;
import io.smallrye.mutiny.Uni;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.process.files.AttemptFolder;
import turboprop.gateway.runners.process.files.ClaimFile;
import turboprop.gateway.runners.process.files.LogShipper;
import turboprop.gateway.runners.process.files.ProcessNotes;
import turboprop.runtime.blob.LogPage;
import turboprop.v1.AttemptReport;

/**
 * Runs one attempt on its own thread: launches it unless its claim file exists, waits for that
 * file's lock, and reads the outcome. So starting and adopting an attempt are the same code.
 */
final class ProcessRun implements AttemptRun {
  record Shared(ProcessLauncher launcher, TaskFiles files, DiskSpace disk, Executor threads) {}

  private final Shared shared;
  private final Attempt attempt;
  private final AttemptFolder folder;
  private final Slot slot;
  private final RunObserver observer;
  private final LogShipper log;

  private @Nullable Future<?> rendering;
  private @Nullable Thread interruptible;
  private @Nullable ProcessHandle supervisor;
  private boolean stopping;
  private boolean detached;

  ProcessRun(
      Shared shared, Attempt attempt, AttemptFolder folder, Slot slot, RunObserver observer) {
    this.shared = shared;
    this.attempt = attempt;
    this.folder = folder;
    this.slot = slot;
    this.observer = observer;
    this.log = new LogShipper(shared.files(), attempt, folder.log(), shared.threads());
  }

  /** Blocks until the final report is made, or the run is detached. */
  void watch() {
    AttemptReport report;
    boolean mayBeRunning = false;
    try {
      launchUnlessClaimed();
      mayBeRunning = true;
      log.start();
      ClaimFile claim = interruptibly(() -> folder.awaitEnd(this::onRunning));
      shared.launcher().cleanUp(attempt, folder, claim);
      mayBeRunning = false;
      slot.release();
      Uni<AttemptReport> outcome = outcome(claim);
      report = interruptibly(() -> withRealCheckpoint(outcome.await().indefinitely()));
      report = ProcessNotes.read(folder.notes()).addedTo(withLink(report, finalLogUri()));
      report = withEnd(report, claim);
    } catch (IOException e) {
      report =
          TaskReports.retryableSystemFailure(
              "ProcessError", "Cannot run the task as a local process: " + e.getMessage());
    } catch (RuntimeException e) {
      report = AttemptFailure.reportOf(e);
    } finally {
      slot.release();
      log.stop();
    }
    Optional<AttemptReport> forLackOfRoom = shared.disk().blamedFor(report);
    if (forLackOfRoom.isPresent() && !mayBeRunning) {
      report = forLackOfRoom.get();
      // The task may have filled the disk itself, and the report needs room to be committed.
      folder.deleteScratch();
    }
    finishLog();
    if (!isDetached()) {
      observer.report(report.toBuilder().setStopUnconfirmed(mayBeRunning).build());
    }
  }

  @Override
  public synchronized void stop() {
    stopping = true;
    if (rendering != null) {
      rendering.cancel(false);
    }
    if (supervisor != null) {
      supervisor.destroy();
    }
  }

  @Override
  public synchronized void detach() {
    detached = true;
    if (interruptible != null) {
      interruptible.interrupt();
    }
  }

  @Override
  public void release() {
    shared.threads().execute(folder::deleteAllButClaim);
  }

  /** The launch itself is never interrupted, so that none is under way once this thread is done. */
  private void launchUnlessClaimed() throws IOException {
    if (folder.isClaimed()) {
      return;
    }
    Optional<List<String>> arguments = interruptibly(this::renderUnlessStopped);
    if (arguments.isEmpty()) {
      folder.claimForNobody();
      return;
    }
    ProcessLauncher.Request request =
        interruptibly(() -> shared.launcher().prepare(attempt, folder, arguments.get()));
    if (isStopping()) {
      folder.claimForNobody();
    } else {
      shared.launcher().launch(request, folder);
    }
  }

  /** The store may refuse the inputs for ever, and a stopped attempt must not keep its slot. */
  private Optional<List<String>> renderUnlessStopped() {
    CompletableFuture<List<String>> arguments =
        shared.launcher().render(attempt).subscribeAsCompletionStage();
    synchronized (this) {
      rendering = arguments;
      if (stopping) {
        arguments.cancel(false);
      }
    }
    try {
      return Optional.of(Uni.createFrom().completionStage(arguments).await().indefinitely());
    } catch (CancellationException stopped) {
      return Optional.empty();
    } finally {
      arguments.cancel(false);
    }
  }

  /** Call it before the report, but after flushing the outputs, which would flush the log too. */
  private void finishLog() {
    try {
      interruptibly(
          () -> {
            log.finish();
            if (!isDetached()) {
              folder.markShipped();
            }
            return log;
          });
    } catch (IOException e) {
      // The attempt has another owner, who ships the log anew, or was never given a folder.
    }
  }

  private void onRunning(ProcessHandle process) {
    synchronized (this) {
      supervisor = process;
      if (stopping) {
        process.destroy();
      }
    }
    AttemptReport.Builder running = AttemptReport.newBuilder().setPhase(Phase.RUNNING);
    shared.files().liveDeck(attempt).ifPresent(running::setDeckUri);
    String logUri = folder.log().path().toUri().toString();
    observer.report(ProcessNotes.read(folder.notes()).addedTo(withLink(running.build(), logUri)));
  }

  private Uni<AttemptReport> outcome(ClaimFile claim) throws IOException {
    TaskFiles files = shared.files();
    Optional<Long> limit = claim.exceededMemory();
    if (limit.isPresent()) {
      String message =
          "The task ran out of memory: it passed its limit of %d MiB and was killed.%s"
              .formatted(limit.get() >> 20, logTail());
      return files.withArtifacts(attempt, TaskReports.retryableUserFailure("OOMKilled", message));
    }
    if (claim.exitCode().equals(Optional.of(0L))) {
      return files.outcome(attempt);
    }
    Optional<String> crash =
        claim
            .exitCode()
            .map(code -> "ended with exit code " + code)
            .or(() -> claim.signal().map(ProcessRun::killedBy));
    if (crash.isPresent()) {
      String message = "The task's process " + crash.get() + "." + logTail();
      return files.outcomeOfCrash(
          attempt, TaskReports.retryableUserFailure("ProcessCrashed", message));
    }
    return files.withArtifacts(attempt, isStopping() ? TaskReports.aborted() : lost());
  }

  private static String killedBy(long signal) {
    return "was killed by signal %d (exit code %d)".formatted(signal, 128 + signal);
  }

  private AttemptReport lost() throws IOException {
    return TaskReports.retryableSystemFailure(
        "ProcessLost",
        "The task's process was stopped from outside, or its host restarted." + logTail());
  }

  private String logTail() throws IOException {
    String tail = folder.log().tail();
    return tail.isEmpty() ? "" : " Its log ends:\n" + tail;
  }

  /** Drops a local checkpoint folder that does not exist, since flytekit would fail on it. */
  private static AttemptReport withRealCheckpoint(AttemptReport report) {
    String checkpoint = report.getCheckpointUri();
    return checkpoint.startsWith("/") && !new File(checkpoint).isDirectory()
        ? report.toBuilder().clearCheckpointUri().build()
        : report;
  }

  /** What was printed stays only in the blob store, so that it goes with the execution. */
  private String finalLogUri() {
    if (folder.log().isQuiet()) {
      return folder.log().path().toUri().toString();
    }
    String stored = LogPage.textUri(shared.files().layout(attempt).folder());
    return stored.startsWith("/") ? Path.of(stored).toUri().toString() : stored;
  }

  private static AttemptReport withEnd(AttemptReport report, ClaimFile claim) {
    return claim.endedAt().map(time -> TaskReports.endedBy(report, time)).orElse(report);
  }

  private static AttemptReport withLink(AttemptReport report, String logUri) {
    return report.toBuilder().addLogs(TaskLog.newBuilder().setName("Log").setUri(logUri)).build();
  }

  private <T> T interruptibly(Step<T> step) throws IOException {
    synchronized (this) {
      if (detached) {
        throw new IOException("the attempt has another owner");
      }
      interruptible = Thread.currentThread();
    }
    try {
      return step.run();
    } finally {
      synchronized (this) {
        interruptible = null;
      }
    }
  }

  private synchronized boolean isStopping() {
    return stopping;
  }

  synchronized boolean isDetached() {
    return detached;
  }

  private interface Step<T> {
    T run() throws IOException;
  }
}
