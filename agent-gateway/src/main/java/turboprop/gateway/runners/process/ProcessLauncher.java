package turboprop.gateway.runners.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import flyteidl.core.TaskTemplate;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import org.jboss.logging.Logger;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskSignIn;
import turboprop.gateway.runners.process.files.AttemptFolder;
import turboprop.gateway.runners.process.files.BuiltImage;
import turboprop.gateway.runners.process.files.ClaimFile;
import turboprop.gateway.runners.process.files.ProcessNotes;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.gateway.runners.process.program.ContainerVariables;
import turboprop.gateway.runners.process.program.IgnoredPodParts;
import turboprop.gateway.runners.process.program.SecretFiles;
import turboprop.gateway.runners.process.program.TaskProgram;
import turboprop.gateway.runners.process.python.Interpreter;
import turboprop.gateway.runners.process.python.PythonEnvironments;
import turboprop.gateway.runners.process.python.PythonEnvironments.PythonEnvironment;

/** Starts an attempt's supervisor, warm or else cold. The claim file prevents two starts. */
record ProcessLauncher(
    ProcessSettings settings,
    TaskEnvironment taskVariables,
    TaskFiles files,
    WorkDir workDir,
    HostFeatures host,
    PythonEnvironments environments,
    StoreFolders stores,
    ForkServers forkServers)
    implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(ProcessLauncher.class);

  /** A fork server whose packages have changed exits on a request, so its successor is tried. */
  private static final int OFFERS = 2;

  /** What {@code turboprop_request.py} describes, and the Python of the task's fork server. */
  record Request(String json, Interpreter server, ProcessNotes notes) {}

  /** Starts the fork server of the gateway's own interpreter, before a task has to wait for it. */
  void warmUp(Executor background) {
    if (settings.warmStarts()) {
      background.execute(
          () -> {
            try {
              forkServers.of(serverOf(environments.standard())).startUnlessRunning();
            } catch (IOException e) {
              LOG.warnf("Cannot start the fork server, so tasks start cold: %s", e.getMessage());
            }
          });
    }
  }

  /** Gives the attempt's command line, and writes the files that it mentions. */
  Uni<List<String>> render(Attempt attempt) {
    return files.render(attempt, TaskProgram.of(attempt).arguments());
  }

  /** Makes the attempt's folder, and gives what its supervisor needs to know. */
  Request prepare(Attempt attempt, AttemptFolder folder, List<String> arguments)
      throws IOException {
    TaskProgram program = TaskProgram.of(attempt);
    PythonEnvironment environment =
        environments.of(attempt, program, step -> {}).await().indefinitely();
    folder.create();
    var secrets = new SecretFiles(settings.secretsDir(), attempt.template());
    Interpreter python = environment.python().with(variables(attempt, program, folder, secrets));
    Map<String, String> variables =
        python
            .with(TaskSignIn.variables(attempt, python.environment().keySet()))
            .withModules(workDir)
            .environment();
    requirePassable(attempt.template(), arguments, variables);

    ProcessNotes notes = notes(attempt, program, environment, secrets);
    notes.write(folder.notes());
    Optional<BuiltImage> built = environment.built();
    Optional<Path> buildLog = built.flatMap(image -> image.logFor(folder));
    if (buildLog.isPresent() && !folder.isClaimed()) {
      Files.copy(buildLog.get(), folder.log().path(), REPLACE_EXISTING);
    }
    if (host.isolates()) {
      stores.createOutputs(attempt);
    }
    var gpuLocks = new JsonObject();
    host.gpus().forEach(device -> gpuLocks.put(device, workDir.gpuLock(device).toString()));
    JsonObject request =
        new JsonObject()
            .put("argv", arguments)
            .put("env", variables)
            .put("folder", folder.path().toString())
            .put("tmp", tmp(folder))
            .put("cwd", cwd(folder))
            .put("source", built.flatMap(BuiltImage::source).map(Path::toString).orElse(null))
            .put("grace_seconds", settings.stopGrace().toMillis() / 1000.0)
            .put("memory_limit", program.resources().memoryLimit())
            .put("gpus", gpusFor(attempt, program))
            .put("gpu_locks", gpuLocks)
            .put("isolated", host.isolates())
            .put("stores", stores.buckets(attempt))
            .put(
                "protected",
                built.flatMap(BuiltImage::environment).map(Path::toString).stream().toList())
            .put("outputs", stores.outputs(attempt));
    return new Request(request.encode(), serverOf(environment.python()), notes);
  }

  /** Blocks until the attempt is claimed, by this request or by an earlier one. */
  void launch(Request request, AttemptFolder folder) throws IOException {
    byte[] json = request.json().getBytes(UTF_8);
    if (settings.warmStarts()) {
      for (int offer = 0; offer < OFFERS && !folder.isClaimed(); offer++) {
        try {
          forkServers.of(request.server()).offer(json);
        } catch (IOException e) {
          LOG.debugf(e, "The fork server did not take %s", folder.path());
        }
      }
      if (!folder.isClaimed()) {
        String why = "The task had no warm start, because the fork server had ended. See %s.";
        request.notes().inform(why.formatted(workDir.forkServerLog()));
        request.notes().write(folder.notes());
      }
    }
    if (!folder.isClaimed()) {
      launchCold(json, folder);
    }
  }

  /** A task can outlive a supervisor that was killed, and must not run beside its own retry. */
  void cleanUp(Attempt attempt, AttemptFolder folder, ClaimFile claim) throws IOException {
    if (claim.endedAt().isEmpty() && !claim.lines().isEmpty()) {
      String task = String.valueOf(claim.task().map(ProcessHandle::pid).orElse(0L));
      String complaint =
          runBare(new byte[0], "turboprop_host", "end-orphans", folder.path().toString(), task);
      if (!complaint.isEmpty()) {
        throw new IOException("its supervisor is gone, and its processes may not be. " + complaint);
      }
    }
    stores.removeUnusedOutputs(attempt);
  }

  @Override
  public void close() {
    forkServers.close();
  }

  private Interpreter serverOf(Interpreter python) {
    return python.with(taskVariables.defaults()).withModules(workDir);
  }

  private void launchCold(byte[] request, AttemptFolder folder) throws IOException {
    String complaint = runBare(request, "turboprop_supervisor");
    if (!folder.isClaimed()) {
      throw new IOException(
          environments.standard().executable() + " did not start the task. " + complaint);
    }
  }

  /** Gives what the module prints until it closes its output. */
  private String runBare(byte[] input, String module, String... arguments) throws IOException {
    Process process =
        environments.standard().bare(workDir, module, arguments).redirectErrorStream(true).start();
    try (InputStream output = process.getInputStream()) {
      try (OutputStream stream = process.getOutputStream()) {
        stream.write(input);
      }
      return new String(output.readAllBytes(), UTF_8);
    }
  }

  private String tmp(AttemptFolder folder) {
    return (host.isolates() ? folder.isolatedTmp() : folder.tmp()).toString();
  }

  private String cwd(AttemptFolder folder) {
    return (host.isolates() ? folder.isolatedCwd() : folder.cwd()).toString();
  }

  private long gpusFor(Attempt attempt, TaskProgram program) {
    return attempt.template().getMetadata().getIsEager()
        ? 0
        : Math.min(program.resources().gpus(), host.gpus().size());
  }

  private ProcessNotes notes(
      Attempt attempt, TaskProgram program, PythonEnvironment environment, SecretFiles secrets) {
    var notes = new ProcessNotes();
    secrets.missing().values().forEach(notes::warn);
    IgnoredPodParts.note(attempt, program.pod()).ifPresent(notes::warn);
    long wanted = program.resources().gpus();
    long given = gpusFor(attempt, program);
    if (given < wanted) {
      notes.warn(
          "The task requests %d GPU%s and runs with %s: this host has %d."
              .formatted(
                  wanted, wanted == 1 ? "" : "s", given == 0 ? "none" : given, host.gpus().size()));
    }
    environment.describe(notes);
    return notes;
  }

  private Map<String, String> variables(
      Attempt attempt, TaskProgram program, AttemptFolder folder, SecretFiles secrets)
      throws IOException {
    Map<String, String> variables = new HashMap<>();
    variables.put("TMPDIR", tmp(folder));
    variables.put("PWD", cwd(folder));
    if (TaskSignIn.callsAdmin(attempt.template())) {
      settings
          .apiEndpoint()
          .ifPresent(
              endpoint -> {
                variables.put("FLYTE_PLATFORM_URL", endpoint.replaceFirst("^https?://", ""));
                variables.put(
                    "FLYTE_PLATFORM_INSECURE", String.valueOf(!endpoint.startsWith("https://")));
              });
    }
    variables.putAll(
        taskVariables.of(attempt, ContainerVariables.of(program.pod().primary(), secrets)));
    variables.putAll(secrets.provide(folder.secrets()));
    variables.put("_TURBOPROP_ATTEMPT", folder.path().toString());
    // turboprop_hooks.py reads these.
    variables.put("_TURBOPROP_OUTPUTS", new JsonArray(stores.outputs(attempt)).encode());
    variables.put("_TURBOPROP_STORES", new JsonArray(stores.buckets(attempt)).encode());
    variables.put(
        "_TURBOPROP_MISSING_SECRETS",
        new JsonObject(Map.<String, Object>copyOf(secrets.missing())).encode());
    return variables;
  }

  private static void requirePassable(
      TaskTemplate template, List<String> arguments, Map<String, String> variables) {
    if (arguments.stream().anyMatch(argument -> argument.contains("\0"))) {
      throw TaskProgram.refusal(template, "its command line has a NUL character");
    }
    variables.forEach(
        (name, value) -> {
          if (name.isEmpty() || name.contains("=") || name.contains("\0") || value.contains("\0")) {
            throw TaskProgram.refusal(
                template,
                "'%s' cannot be an environment variable: its name is empty or has '=', or it has a NUL character"
                    .formatted(name.replace("\0", "")));
          }
        });
  }
}
