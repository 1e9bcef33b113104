package turboprop.gateway.runners.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskExecution.Phase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.config.Configuration;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptReport;
import turboprop.v1.LaunchAttempt;

/** A real process runner over a folder. Rigs over the same folder are gateways of the same host. */
final class Rig implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final String PYTHON =
      System.getenv().getOrDefault("TURBOPROP_TEST_PYTHON", "../.venv/bin/python");

  final ProcessRunner runner;
  final TaskFiles files;
  private final FolderBlobStore store;

  /**
   * @param settings lines of YAML under {@code turboprop.process}
   */
  Rig(Path root, String... settings) {
    this(root, Map.of(), settings);
  }

  /** With further variables of the gateway. */
  Rig(Path root, Map<String, String> variables, String... settings) {
    assertThat(Path.of(PYTHON)).as("a Python with flytekit, in TURBOPROP_TEST_PYTHON").exists();
    Configuration configuration =
        Configuration.parse(
            "test",
            "turboprop: {process: {python: '%s', workDir: '%s', secretsDir: '%s', %s}}"
                .formatted(
                    PYTHON,
                    root.resolve("tasks"),
                    root.resolve("secrets"),
                    String.join(", ", settings)));
    Map<String, String> environment = new HashMap<>(System.getenv());
    environment.put("TURBOPROP_DATABASE_PASSWORD", "private");
    environment.put("JAVA_OPTS", "-Dturboprop.database.password=private");
    environment.put("AWS_EC2_METADATA_DISABLED", "true");
    environment.put("PYTHONPATH", root.resolve("packages").toString());
    environment.putAll(variables);
    store = new FolderBlobStore(root.resolve("store"));
    files = new TaskFiles(store);
    runner =
        new ProcessRunner(
            ProcessSettings.read(configuration),
            TaskEnvironment.read(configuration),
            store,
            files,
            environment);
  }

  /** A shell script as a task without outputs. */
  static LaunchAttempt.Builder script(String text) {
    LaunchAttempt.Builder launch = Samples.launch();
    launch
        .getTemplateBuilder()
        .clearInterface()
        .getContainerBuilder()
        .addAllCommand(List.of("sh", "-c", text));
    return launch;
  }

  static void eventually(Callable<Boolean> condition) {
    await().atMost(TIMEOUT).pollInterval(Duration.ofMillis(20)).until(condition);
  }

  /** An orphan that nobody reaps stays in the process table, without a command. */
  static boolean isGone(long pid) {
    return ProcessHandle.of(pid).flatMap(process -> process.info().command()).isEmpty();
  }

  static String read(Path file) {
    eventually(() -> Files.exists(file) && Files.size(file) > 0);
    try {
      return Files.readString(file).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Watched start(Attempt attempt) {
    Reservation reservation = reserve(attempt);
    var watched = new Watched(reservation.placement());
    watched.run = runner.start(attempt, reservation, watched);
    return watched;
  }

  Watched find(Attempt attempt, Placement placement) {
    var watched = new Watched(placement);
    watched.run = runner.find(attempt, placement, Optional.empty(), watched);
    return watched;
  }

  Reservation reserve(Attempt attempt) {
    AttemptWait unseen =
        new AttemptWait() {
          @Override
          public void because(String reason) {}

          @Override
          public void hold(Slot slot) {}
        };
    return runner.reserve(attempt, Placement.getDefaultInstance(), unseen).await().atMost(TIMEOUT);
  }

  @Override
  public void close() {
    runner.close();
    store.close();
  }

  static final class Watched implements RunObserver {
    final Placement placement;
    AttemptRun run = AttemptRun.ENDED;
    private final CompletableFuture<AttemptReport> end = new CompletableFuture<>();

    private Watched(Placement placement) {
      this.placement = placement;
    }

    AttemptReport end() {
      AttemptReport report = end.orTimeout(TIMEOUT.toSeconds(), TimeUnit.SECONDS).join();
      run.release();
      return report;
    }

    /** Expects success, and gives the text of the task's one output. */
    String output() {
      AttemptReport report = end();
      assertThat(report.getPhase()).as(report.toString()).isEqualTo(Phase.SUCCEEDED);
      var value = report.getOutputs().getInline().getLiteralsOrThrow("o0");
      return value.getScalar().getPrimitive().getStringValue();
    }

    @Override
    public void report(AttemptReport report) {
      if (TaskReports.isFinal(report)) {
        end.complete(report);
      }
    }

    @Override
    public void created(ByteString handle) {
      end.completeExceptionally(new AssertionError("A process needs no handle"));
    }

    @Override
    public void stopDelayed(String reason, Instant due) {
      throw new AssertionError("A process has no reason to delay its stop: " + reason);
    }

    @Override
    public void giveUp(AttemptReport failure) {
      end.completeExceptionally(new AssertionError(failure));
    }
  }
}
