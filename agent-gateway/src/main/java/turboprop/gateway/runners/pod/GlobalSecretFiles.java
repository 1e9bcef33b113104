package turboprop.gateway.runners.pod;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import turboprop.gateway.pod.spec.GlobalSecrets;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

/** Reads the global secrets that are files, once, since building a pod does no I/O. */
final class GlobalSecretFiles {
  private GlobalSecretFiles() {}

  /** The gateway's variables, with each such secret under the name that its variable would have. */
  static Map<String, String> addedTo(Map<String, String> environment, Configuration configuration) {
    Map<String, String> all = new HashMap<>(environment);
    GlobalSecrets.read(configuration, environment)
        .files()
        .forEach(
            (variable, name) -> {
              if (!all.containsKey(variable) && Files.exists(Path.of(name))) {
                all.put(variable, text(name));
              }
            });
    return all;
  }

  private static String text(String file) {
    try {
      return Files.readString(Path.of(file));
    } catch (IOException e) {
      throw new ConfigException(file, "this global secret cannot be read as text: " + e);
    }
  }
}
