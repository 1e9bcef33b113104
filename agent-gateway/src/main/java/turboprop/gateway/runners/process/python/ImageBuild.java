package turboprop.gateway.runners.process.python;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.process.files.BuiltImage;
import turboprop.gateway.runners.process.files.LocalFolders;
import turboprop.gateway.runners.process.files.LocalLog;
import turboprop.gateway.runners.process.files.LogShipper;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.gateway.runners.process.program.ContainerVariables;
import turboprop.gateway.runners.process.program.SecretFiles;
import turboprop.runtime.blob.BlobStore;

/** One run of {@code turboprop_build.py}. The attempt that caused it shows its log as it grows. */
final class ImageBuild {
  private static final Duration TIMEOUT = Duration.ofHours(1);
  private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(2);
  private static final long MAX_LOG_BYTES = 4 << 20;
  private static final int MAX_PROGRESS_BYTES = 200;

  record BuildContext(
      WorkDir workDir,
      BlobStore store,
      TaskFiles files,
      TaskEnvironment environment,
      Executor threads) {}

  private final BuildContext shared;
  private final BuildRequest wanted;
  private final Path folder;
  private final LocalLog log;
  private final LogShipper shipper;
  private volatile boolean shipping = true;
  private @Nullable Process process;
  private boolean cancelled;

  ImageBuild(BuildContext shared, BuildRequest wanted, Path folder) {
    this.shared = shared;
    this.wanted = wanted;
    this.folder = folder;
    log = BuiltImage.log(folder);
    shipper = new LogShipper(shared.files(), wanted.attempt(), log, shared.threads());
  }

  String reason(String step) {
    String reason = "Building the environment of " + wanted.program().image();
    return step.isEmpty()
        ? reason
        : reason + ": " + TaskReports.shortened(step, MAX_PROGRESS_BYTES);
  }

  /** Blocks until the image is built, or throws {@link AttemptFailure}. */
  BuiltImage run(Consumer<String> progress) {
    try {
      LocalFolders.createPrivate(folder);
      Process builder = start(request().encode());
      shipper.start();
      Optional<String> fault = watch(builder, progress);
      shipper.stop();
      if (shipping) {
        shipper.finish();
      }
      if (fault.isPresent()) {
        throw failure("%s. Its log ends:\n%s".formatted(fault.get(), log.tail()));
      }
      return BuiltImage.use(folder).orElseThrow(() -> new IOException(folder + " was deleted"));
    } catch (IOException | InterruptedException e) {
      String message =
          "Cannot build the environment of %s: %s".formatted(wanted.program().image(), e);
      throw new AttemptFailure(TaskReports.retryableSystemFailure("ProcessError", message));
    } finally {
      cancel();
    }
  }

  /** For when the attempt that caused the build has ended, and its files may be deleted. */
  void stopShippingLog() {
    shipping = false;
    shipper.stop();
  }

  synchronized void cancel() {
    cancelled = true;
    stopShippingLog();
    if (process != null && process.isAlive()) {
      List<ProcessHandle> programs = process.descendants().toList();
      process.destroyForcibly();
      programs.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private Optional<String> watch(Process builder, Consumer<String> progress)
      throws IOException, InterruptedException {
    Instant deadline = Instant.now().plus(TIMEOUT);
    while (!builder.waitFor(PROGRESS_INTERVAL.toMillis(), TimeUnit.MILLISECONDS)) {
      if (Instant.now().isAfter(deadline)) {
        return Optional.of("the build took more than an hour");
      }
      if (log.contents().end() > MAX_LOG_BYTES) {
        return Optional.of("the build printed more than %d MiB".formatted(MAX_LOG_BYTES >> 20));
      }
      progress.accept(reason(log.tail().lines().reduce("", (earlier, last) -> last.strip())));
    }
    return builder.exitValue() == 0 ? Optional.empty() : Optional.of("the build failed");
  }

  private Process start(String request) throws IOException {
    Interpreter python = wanted.python().with(variables()).withModules(shared.workDir());
    // A new file, so that a build that outlived its gateway does not write into this one's log.
    Files.deleteIfExists(log.path());
    Process started;
    synchronized (this) {
      if (cancelled) {
        throw new IOException("nothing waits for it any more");
      }
      started =
          python
              .command("-u", "-m", "turboprop_build")
              .directory(folder.toFile())
              .redirectErrorStream(true)
              .redirectOutput(Redirect.appendTo(log.path().toFile()))
              .start();
      process = started;
    }
    try (OutputStream input = started.getOutputStream()) {
      input.write(request.getBytes(UTF_8));
    }
    return started;
  }

  /** To find an ImageSpec, the task's code is imported, and may read the task's variables. */
  private Map<String, String> variables() throws IOException {
    if (wanted.code().isEmpty()) {
      return shared.environment().defaults();
    }
    var none = new SecretFiles(Optional.empty(), wanted.attempt().template());
    return shared
        .environment()
        .of(wanted.attempt(), ContainerVariables.of(wanted.program().pod().primary(), none));
  }

  private JsonObject request() throws IOException {
    return new JsonObject()
        .put("image", wanted.program().image())
        .put("folder", folder.toString())
        .put("environments", shared.workDir().environments().toString())
        .put("recipe", wanted.recipe().isPresent() ? fetchRecipe() : null)
        .put("code", wanted.code().orElse(null))
        .put("resolver", wanted.program().resolver())
        .put("runtime_packages", wanted.program().runtimePackages())
        .put("attempt", shared.workDir().folderOf(wanted.attempt()).path().toString());
  }

  /** Gives its path on this host. */
  private String fetchRecipe() throws IOException {
    BlobStore store = shared.store();
    List<String> places = wanted.recipeUris(store.root());
    for (String uri : places) {
      if (store.contains(uri) && store.find(uri).await().indefinitely().isPresent()) {
        if (uri.startsWith("/")) {
          return uri;
        }
        byte[] recipe = store.read(uri).await().indefinitely().toByteArray();
        return Files.write(folder.resolve("imagespec.zip"), recipe).toString();
      }
    }
    throw failure("its recipe is not at %s. Register the task again".formatted(places.get(0)));
  }

  private AttemptFailure failure(String cause) {
    return new AttemptFailure(
        TaskReports.retryableUserFailure(
            "EnvironmentBuildFailed",
            "Cannot build the environment of %s: %s".formatted(wanted.program().image(), cause)));
  }
}
