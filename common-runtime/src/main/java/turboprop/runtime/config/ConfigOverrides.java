package turboprop.runtime.config;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Values for keys under {@code turboprop:} that come from outside the files. Names match on their
 * letters and digits alone, so {@code TURBOPROP_KAFKA_BOOTSTRAP_SERVERS} sets {@code
 * turboprop.kafka.bootstrapServers}. A system property beats a variable.
 */
final class ConfigOverrides {
  private final Map<String, ConfigNode> byName = new HashMap<>();

  ConfigOverrides(Map<String, String> properties, Map<String, String> environment) {
    environment.forEach((name, value) -> add("environment variable ", name, value));
    properties.forEach((name, value) -> add("system property ", name, value));
  }

  Optional<ConfigNode> of(String path) {
    return Optional.ofNullable(byName.get(letters(path)));
  }

  private void add(String origin, String name, String value) {
    if (letters(name).startsWith(Configuration.OWN_SECTION)) {
      byName.put(letters(name), ConfigNode.scalar(origin + name, name, value));
    }
  }

  private static String letters(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
  }
}
