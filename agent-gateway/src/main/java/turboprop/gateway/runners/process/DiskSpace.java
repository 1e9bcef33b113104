package turboprop.gateway.runners.process;

import flyteidl.core.ExecutionError;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.host.FullDisk;
import turboprop.v1.AttemptReport;

/** Keeps a full disk under the work folder from failing tasks for good. */
record DiskSpace(Path workDir) {
  private static final long LEAST_BYTES = 8 << 20;
  private static final Duration PAUSE = Duration.ofMillis(500);

  /** Completes during subscription unless the disk is known to be full. */
  Uni<Void> await(AttemptWait wait) {
    Optional<String> cause = FullDisk.cause();
    if (cause.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    wait.because("Waiting for room: " + cause.get());
    return Multi.createFrom()
        .ticks()
        .every(PAUSE)
        .filter(tick -> !isUsedUp())
        .toUni()
        .replaceWithVoid();
  }

  /** The report as a retryable system failure, if a full disk caused it. */
  Optional<AttemptReport> blamedFor(AttemptReport report) {
    ExecutionError error = report.getError();
    boolean saysSo = error.getMessage().contains("No space left on device");
    // On a full disk, a task can write neither its error file nor its log.
    boolean maySaySo = saysSo || error.getCode().equals("ProcessCrashed");
    if (!(maySaySo && isUsedUp()) && !(saysSo && FullDisk.cause().isPresent())) {
      return Optional.empty();
    }
    String message = "The disk that holds %s is full. %s".formatted(workDir, error.getMessage());
    AttemptReport failure = TaskReports.retryableSystemFailure("DiskFull", message);
    return Optional.of(
        report.toBuilder().setError(failure.getError()).setRecoverable(true).build());
  }

  private boolean isUsedUp() {
    return workDir.toFile().getUsableSpace() < LEAST_BYTES;
  }
}
