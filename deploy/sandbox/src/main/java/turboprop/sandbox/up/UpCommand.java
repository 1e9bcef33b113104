package turboprop.sandbox.up;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import turboprop.cli.CommandException;
import turboprop.cli.connection.AdminEndpoint;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.config.Section;

/**
 * The services learn what this command decides through system properties. An option overrides the
 * user's configuration, which overrides the sandbox's defaults.
 */
@Command(
    name = "up",
    description = {
      "Run Turboprop on this machine, until Ctrl-C.",
      "It brings its own Kafka and PostgreSQL, and runs tasks as local processes."
    },
    sortOptions = false)
public final class UpCommand implements Runnable {
  @Spec private CommandSpec spec;

  @Option(
      names = "--port",
      paramLabel = "PORT",
      description = "The port for gRPC and HTTP. Default: " + AdminEndpoint.DEFAULT_PORT)
  private @Nullable Integer port;

  @Mixin private DataFolderOption folder = new DataFolderOption();

  @Option(
      names = "--python",
      paramLabel = "PATH",
      description = "The Python, with flytekit, that runs tasks. Default: the wheel's, or python3")
  private @Nullable String python;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "A YAML file of settings. Repeat it to merge several; the last one wins.")
  private List<Path> files = new ArrayList<>();

  private volatile boolean wasReady;

  @Override
  @SuppressWarnings("try")
  public void run() {
    applyOptions();
    Section own = Configuration.ofThisProcess().section("turboprop");
    var tls = AllSettings.certificate(Configuration.ofThisProcess());
    applyDefaults(own, tls.isPresent() ? "https://" : "");
    Configuration configuration = Configuration.ofThisProcess();
    AllSettings.check(configuration);
    PlatformSettings platform = PlatformSettings.read(configuration);
    var probe = new ReadinessProbe(platform, tls);
    String interpreter =
        PythonCheck.withFlytekit(own.string("process.python", PythonCheck.defaultCommand()));
    set("process.python", interpreter);

    var disk = new DiskState(new DataDisk(folder.path()), this::say);
    try (var shutdown = ShutdownHook.hold();
        var claim = DataFolderLock.claim(disk, shutdown, this::say)) {
      InetAddress address = requireFreePort(platform);
      var access = new LocalUserCheck(SandboxSettings.read(configuration), this::say);
      // With sign-in a token decides. Without, a port beyond loopback was opened to all on purpose.
      if (address.isLoopbackAddress() && !AllSettings.signsIn(configuration)) {
        access.guardApi();
      }
      configuration.warnings().forEach(line -> say("warning: " + line));
      out().println("Starting Turboprop in " + folder.path());
      try (var servers = SandboxServers.start(disk, own, access, shutdown, this::say)) {
        shutdown.runStartup(
            () -> {
              SandboxServices.prepare();
              servers.awaitSettings().forEach(UpCommand::set);
              if (!shutdown.isRequested()) {
                SandboxServices.run(
                    probe, log(), () -> printReady(platform, tls.isPresent(), interpreter));
              }
            });
      }
      // A sandbox that never became ready has loaded too few classes to be worth saving.
      if (wasReady && !disk.isFull()) {
        ClassArchive.saveIfWanted(out());
      }
      out().println("Turboprop has stopped.");
    }
  }

  private void applyOptions() {
    for (Path file : files) {
      if (file.toString().contains(",")) {
        throw new CommandException(
            "Cannot use %s, which has a comma in it: rename it".formatted(file));
      }
    }
    if (!files.isEmpty()) {
      set("config", files.stream().map(Path::toString).collect(joining(",")));
    }
    if (port != null) {
      if (port < 1 || port > 65_535) {
        throw new CommandException("--port must be from 1 to 65535, got " + port);
      }
      set("http.port", port.toString());
    }
    if (python != null) {
      set("process.python", python);
    }
  }

  private void applyDefaults(Section own, String scheme) {
    Map.of(
            "instance", "sandbox",
            "kafka.partitions", "1",
            "storage.path", folder.path().resolve("blobs").toString(),
            "admin.seedProjects", "flytesnacks",
            "agents.local", "true",
            "process.workDir", folder.path().resolve("tasks").toString(),
            "process.apiEndpoint",
                scheme + "localhost:" + own.integer("http.port", AdminEndpoint.DEFAULT_PORT),
            "process.stopOnExit", "true")
        .forEach(
            (key, value) -> {
              if (!own.has(key)) {
                set(key, value);
              }
            });
  }

  private static void set(String key, String value) {
    System.setProperty("turboprop." + key, value);
  }

  private static InetAddress requireFreePort(PlatformSettings platform) {
    if (platform.httpPort() == 0) {
      throw new CommandException(
          "turboprop.http.port must not be 0 in a sandbox: choose one with --port");
    }
    try {
      InetAddress address = InetAddress.getAllByName(platform.httpHost())[0];
      new ServerSocket(platform.httpPort(), 1, address).close();
      return address;
    } catch (IOException e) {
      throw new CommandException(
          "Cannot listen on port %d of %s (%s): free it, or choose another with --port"
              .formatted(platform.httpPort(), platform.httpHost(), e.getMessage()));
    }
  }

  private Path log() {
    return folder.path().resolve("turboprop.log");
  }

  private void printReady(PlatformSettings platform, boolean tls, String interpreter) {
    wasReady = true;
    String endpoint = "localhost:" + platform.httpPort();
    // Unlike `platform`, this is read after the embedded broker has chosen its port.
    String kafka = PlatformSettings.read(Configuration.ofThisProcess()).bootstrapServers();
    String environment =
        platform.httpPort() == AdminEndpoint.DEFAULT_PORT && !tls
            ? ""
            : "FLYTE_PLATFORM_URL=%s FLYTE_PLATFORM_INSECURE=%b ".formatted(endpoint, !tls);
    out()
        .println(
            """
            Turboprop is ready on %s. Ctrl-C stops it.
              Python  %s
              Kafka   %s
              Log     %s
              Try     %spyflyte run --remote FILE WORKFLOW\
            """
                .formatted(endpoint, interpreter, kafka, log(), environment));
    SandboxServices.limitations().forEach(line -> out().println("  Note    " + line));
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }

  private void say(String line) {
    spec.commandLine().getErr().println("turboprop: " + line);
  }
}
