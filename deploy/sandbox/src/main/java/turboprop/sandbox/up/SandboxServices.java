package turboprop.sandbox.up;

import com.google.common.base.Throwables;
import io.quarkus.runtime.Quarkus;
import jakarta.enterprise.inject.spi.CDI;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import turboprop.cli.CommandException;
import turboprop.runtime.host.HostLimitations;
import turboprop.runtime.thread.Threads;

/** Admin, propeller and the gateway, as one Quarkus application. */
final class SandboxServices {
  private static final String APPLICATION_CLASS = "io.quarkus.runner.ApplicationImpl";
  private static final int PROBE_PAUSE_MILLIS = 100;

  private SandboxServices() {}

  /**
   * Does the part of the start that needs no server and reads no run-time setting, which {@link
   * #run} would otherwise begin with. It takes about as long as Kafka's start, and runs at the same
   * time.
   */
  static void prepare() {
    try {
      Class.forName(APPLICATION_CLASS, true, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      throw new CommandException("Cannot start: " + rootMessage(e));
    }
  }

  /** Returns once they have stopped. {@code onReady} runs when they first pass the health check. */
  static void run(ReadinessProbe probe, Path log, Runnable onReady) {
    System.setProperty("quarkus.log.file.path", log.toString().replace("$", "\\$"));
    Thread watcher = Threads.start("readiness", () -> watch(probe, onReady));
    var failure = new AtomicReference<Throwable>();
    try {
      Quarkus.run(null, (exitCode, cause) -> failure.set(cause));
    } finally {
      watcher.interrupt();
    }
    if (failure.get() != null) {
      throw new CommandException(
          "Cannot start: %s (see %s)".formatted(rootMessage(failure.get()), log));
    }
  }

  /** The kinds of task isolation that this machine lacks. Call only while the services run. */
  static List<String> limitations() {
    return CDI.current().select(HostLimitations.class).get().sentences();
  }

  private static void watch(ReadinessProbe probe, Runnable onReady) {
    try {
      while (!probe.passes()) {
        Thread.sleep(PROBE_PAUSE_MILLIS);
      }
      onReady.run();
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private static String rootMessage(Throwable failure) {
    Throwable root = Throwables.getRootCause(failure);
    return root.getMessage() == null ? root.toString() : root.getMessage();
  }
}
