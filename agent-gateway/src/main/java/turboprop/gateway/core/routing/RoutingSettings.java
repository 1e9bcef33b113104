package turboprop.gateway.core.routing;

import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Flyte's {@code tasks.task-plugins}, with plugin ids in lower case.
 *
 * @param enabled if empty, every plugin is
 * @param defaults task types to plugin ids
 * @param discoveryWait how long a task waits for an agent to list its type
 */
public record RoutingSettings(
    Set<String> enabled, Map<String, String> defaults, Duration discoveryWait) {
  public static RoutingSettings read(Configuration configuration) {
    Section section = configuration.section("tasks.task-plugins");
    Map<String, String> defaults = new HashMap<>();
    section
        .stringMap("default-for-task-types")
        .forEach((type, id) -> defaults.put(type, pluginId(id)));
    return new RoutingSettings(
        section.strings("enabled-plugins").stream()
            .map(RoutingSettings::pluginId)
            .collect(Collectors.toUnmodifiableSet()),
        Map.copyOf(defaults),
        configuration
            .section("turboprop.agents")
            .positiveDuration("discoveryWait", Duration.ofSeconds(30)));
  }

  static String pluginId(String text) {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  boolean isEnabled(String pluginId) {
    return enabled.isEmpty() || enabled.contains(pluginId);
  }
}
