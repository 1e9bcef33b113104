package turboprop.gateway.runners.process;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import turboprop.gateway.core.task.PythonSettings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * The keys under {@code turboprop.process}.
 *
 * @param python a path, or a name to look for on the PATH
 * @param images interpreters that stand in for images, by an image's name with or without its tag
 * @param stopGrace the time between SIGTERM and SIGKILL
 */
public record ProcessSettings(
    String python,
    Map<String, String> images,
    Path workDir,
    int slots,
    boolean isolation,
    boolean warmStarts,
    int warmServers,
    Optional<Path> secretsDir,
    Optional<String> apiEndpoint,
    boolean stopOnExit,
    Duration stopGrace,
    Duration logRetention) {
  private static final int LEAST_DEFAULT_SLOTS = 4;
  private static final int MAX_SLOTS = 4096;
  private static final int MAX_WARM_SERVERS = 64;

  public static ProcessSettings read(Configuration configuration) {
    Section section = configuration.section("turboprop.process");
    PythonSettings own = PythonSettings.read(configuration);
    int cores = Runtime.getRuntime().availableProcessors();
    // The system libraries of macOS may crash in a process that was forked and not replaced.
    boolean forkIsSafe = !System.getProperty("os.name", "").startsWith("Mac");
    return new ProcessSettings(
        own.python(),
        section.stringMap("images"),
        section
            .value("workDir", ProcessSettings::absolute)
            .orElseGet(() -> Path.of(System.getProperty("user.home"), ".turboprop", "tasks")),
        section.integer("slots", Math.max(LEAST_DEFAULT_SLOTS, cores), 1, MAX_SLOTS),
        section.bool("isolation", true),
        section.bool("warmStarts", forkIsSafe),
        section.integer("warmServers", 4, 1, MAX_WARM_SERVERS),
        own.secretsDir(),
        section.string("apiEndpoint"),
        section.bool("stopOnExit", false),
        section.positiveDuration("stopGrace", Duration.ofSeconds(10)),
        section.positiveDuration("logRetention", Duration.ofDays(30)));
  }

  private static Path absolute(String path) {
    return Path.of(path).toAbsolutePath().normalize();
  }
}
