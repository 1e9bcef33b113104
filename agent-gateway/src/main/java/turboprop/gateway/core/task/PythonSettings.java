package turboprop.gateway.core.task;

import java.nio.file.Path;
import java.util.Optional;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** The gateway's own Python and its secrets, which serve both local tasks and local connectors. */
public record PythonSettings(String python, Optional<Path> secretsDir) {
  public static PythonSettings read(Configuration configuration) {
    Section section = configuration.section("turboprop.process");
    return new PythonSettings(
        section.string("python", "python3"),
        section.value("secretsDir", path -> Path.of(path).toAbsolutePath().normalize()));
  }
}
