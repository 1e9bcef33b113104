package turboprop.sandbox.up;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import org.yaml.snakeyaml.Yaml;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;
import turboprop.cli.CommandException;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

@Command(
    name = "servers",
    description = {
      "Run only Kafka and PostgreSQL, for services that you start yourself.",
      "It writes their addresses to servers.yaml in the data folder."
    })
public final class ServersCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Mixin private DataFolderOption folder = new DataFolderOption();

  @Override
  @SuppressWarnings("try")
  public Integer call() throws InterruptedException {
    var access = new LocalUserCheck(SandboxSettings.read(Configuration.load(List.of())), this::say);
    var disk = new DiskState(new DataDisk(folder.path()), this::say);
    Section noAddresses = Configuration.parse("nothing", "").root();
    try (var shutdown = ShutdownHook.hold();
        var claim = DataFolderLock.claim(disk, shutdown, this::say);
        var servers = SandboxServers.start(disk, noAddresses, access, shutdown, this::say)) {
      shutdown.runStartup(() -> announce(servers.awaitSettings()));
      shutdown.awaitRequest();
    }
    return ExitCode.OK;
  }

  private void say(String line) {
    spec.commandLine().getErr().println("turboprop: " + line);
  }

  private void announce(Map<String, String> addresses) {
    Map<String, String> settings = new TreeMap<>(addresses);
    settings.put("storage.path", folder.path().resolve("blobs").toString());
    try {
      Path file = write(settings);
      spec.commandLine()
          .getOut()
          .println("Kafka and PostgreSQL are ready. Give each service TURBOPROP_CONFIG=" + file);
    } catch (IOException e) {
      throw new CommandException("Cannot write servers.yaml in %s: %s".formatted(folder.path(), e));
    }
  }

  /** The file holds a password. A temporary file is created private, and stays so when renamed. */
  private Path write(Map<String, String> settings) throws IOException {
    Map<String, Map<String, String>> sections = new TreeMap<>();
    settings.forEach(
        (key, value) -> {
          String[] steps = key.split("\\.", 2);
          sections.computeIfAbsent(steps[0], section -> new TreeMap<>()).put(steps[1], value);
        });
    Path draft = Files.createTempFile(folder.path(), "servers", ".new");
    Files.writeString(draft, new Yaml().dumpAsMap(Map.of("turboprop", sections)));
    return Files.move(draft, folder.path().resolve("servers.yaml"), StandardCopyOption.ATOMIC_MOVE);
  }
}
