package turboprop.sandbox.up;

import io.quarkus.runtime.Quarkus;
import jakarta.enterprise.inject.spi.CDI;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import turboprop.runtime.host.HostLimitations;
import turboprop.sandbox.Refusal;

/** Admin, propeller and the gateway, as one Quarkus application. */
final class Services {
  private static final String APPLICATION_CLASS = "io.quarkus.runner.ApplicationImpl";
  private static final int PROBE_PAUSE_MILLIS = 100;

  private Services() {}

  /**
   * Does the part of the start that needs no server and reads no run-time setting, which {@link
   * #run} would otherwise begin with. It takes about as long as Kafka's start, and so can hide it.
   */
  static void prepare() {
    try {
      Class.forName(APPLICATION_CLASS, true, Thread.currentThread().getContextClassLoader());
    } catch (ClassNotFoundException | LinkageError e) {
      throw new Refusal("Cannot start: " + rootMessage(e));
    }
  }

  /** Returns once they have stopped. {@code onReady} runs when they first pass the health check. */
  static void run(HealthCheck healthCheck, Path log, Runnable onReady) {
    System.setProperty("quarkus.log.file.path", log.toString().replace("$", "\\$"));
    var watcher = new Thread(() -> watch(healthCheck, onReady), "readiness");
    watcher.setDaemon(true);
    watcher.start();
    var failure = new AtomicReference<Throwable>();
    try {
      Quarkus.run(null, (exitCode, cause) -> failure.set(cause));
    } finally {
      watcher.interrupt();
    }
    if (failure.get() != null) {
      throw new Refusal("Cannot start: %s (see %s)".formatted(rootMessage(failure.get()), log));
    }
  }

  /** What this machine lacks to keep tasks apart. Ask only while the services run. */
  static List<String> limitations() {
    return CDI.current().select(HostLimitations.class).get().sentences();
  }

  private static void watch(HealthCheck healthCheck, Runnable onReady) {
    try {
      while (!healthCheck.passes()) {
        Thread.sleep(PROBE_PAUSE_MILLIS);
      }
      onReady.run();
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private static String rootMessage(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause != null) {
      return rootMessage(cause);
    }
    return failure.getMessage() == null ? failure.toString() : failure.getMessage();
  }
}
