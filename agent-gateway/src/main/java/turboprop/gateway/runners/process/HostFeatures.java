package turboprop.gateway.runners.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.lang.ProcessBuilder.Redirect;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import turboprop.gateway.runners.process.files.LocalFolders;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.gateway.runners.process.python.Interpreter;

/**
 * What this machine offers its tasks.
 *
 * @param isolates whether each task gets a mount namespace
 * @param gpus the ids that CUDA knows them by
 * @param limitations what it lacks to keep tasks apart, a sentence each
 */
record HostFeatures(boolean isolates, List<String> gpus, List<String> limitations) {
  /** Tries each means for real, since many systems have them and forbid their use. Never fails. */
  static HostFeatures probe(
      Interpreter python, WorkDir workDir, Optional<String> store, boolean isolation) {
    try {
      Path folder = Files.createTempDirectory(workDir.path(), "probe");
      try (InputStream answer =
          python
              .bare(workDir, "turboprop_host", "probe", folder.toString(), store.orElse(""))
              .redirectError(Redirect.DISCARD)
              .start()
              .getInputStream()) {
        return of(new JsonObject(new String(answer.readAllBytes(), UTF_8)), isolation);
      } finally {
        LocalFolders.delete(folder);
      }
    } catch (IOException | DecodeException e) {
      String why = "Tasks are not kept apart, since %s cannot say what this system offers.";
      return new HostFeatures(false, List.of(), List.of(why.formatted(python.executable())));
    }
  }

  static HostFeatures of(JsonObject answer, boolean isolation) {
    JsonObject faults = answer.getJsonObject("faults");
    String namespace =
        isolation ? faults.getString("namespace") : "turboprop.process.isolation is off";
    List<String> limitations = new ArrayList<>();
    if (!namespace.isEmpty()) {
      limitations.add(
          "Tasks share /tmp, /var/tmp and /dev/shm, and can write to stored files by their paths:"
              + " they get no mount namespace (%s).".formatted(namespace));
    }
    if (!faults.getString("subreaper").isEmpty()) {
      limitations.add(
          "A process that detaches from its task within a second may outlive it: this system has"
              + " no subreapers.");
    }
    if (!faults.getString("cgroup").isEmpty()) {
      limitations.add(
          "Memory limits are checked by sampling, which a brief peak can escape: no cgroup is"
              + " delegated to this user.");
    }
    List<String> gpus = answer.getJsonArray("gpus").stream().map(String::valueOf).toList();
    return new HostFeatures(namespace.isEmpty(), gpus, List.copyOf(limitations));
  }

  int cores() {
    return Runtime.getRuntime().availableProcessors();
  }

  /** In bytes. In a container, this is the container's. */
  long memory() {
    return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
  }
}
