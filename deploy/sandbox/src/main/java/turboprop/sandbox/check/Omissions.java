package turboprop.sandbox.check;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Finds what differs from Flyte although no ignored key shows it. */
final class Omissions {
  /** What Flyte applies if the files do not say, and Turboprop does not. */
  private static final Map<String, String> FLYTE_DEFAULTS =
      Map.of(
          "task_resources.defaults.cpu", "2",
          "task_resources.defaults.memory", "200Mi",
          "task_resources.limits.cpu", "2",
          "task_resources.limits.memory", "1Gi",
          "task_resources.limits.gpu", "1",
          "plugins.k8s.default-cpus", "1",
          "plugins.k8s.default-memory", "1Gi");

  private static final Set<String> OWN_PLUGINS =
      Set.of(
          "container", "sidecar", "pod", "k8s-array", "echo", "agent-service", "connector-service");

  private Omissions() {}

  static Optional<String> storage(SettingValues settings, List<String> rejections) {
    boolean isStated =
        settings.has("turboprop.storage")
            || settings.keys().stream()
                .anyMatch(
                    key -> key.path().matches("(?i)storage\\W+(type|container|stow|connection).*"))
            || rejections.stream().anyMatch(message -> message.contains(": storage"));
    return isStated
        ? Optional.empty()
        : Optional.of(
            "There is no storage section, so data would go to a local folder and not to a bucket");
  }

  /** Empty for settings that were written for Turboprop. */
  static Map<String, String> flyteDefaults(SettingValues settings, FlyteRelease release) {
    Map<String, String> lost = new TreeMap<>(FLYTE_DEFAULTS);
    boolean isFlytes = !release.containers().isEmpty() || !settings.has("turboprop");
    lost.keySet().removeIf(key -> !isFlytes || settings.has(key));
    return lost;
  }

  static List<String> others(SettingValues settings, FlyteRelease release) {
    List<String> found = new ArrayList<>();
    flyteDefaults(settings, release)
        .forEach(
            (key, value) ->
                found.add(
                    "%s is not set. Flyte then takes %s, and Turboprop none"
                        .formatted(key, value)));
    for (String plugin : settings.words("tasks.task-plugins.enabled-plugins")) {
      if (!OWN_PLUGINS.contains(plugin)) {
        found.add(
            "An enabled plugin is not part of Turboprop, so its tasks fail unless an agent runs them: "
                + (isPrintable(plugin, settings)
                    ? plugin
                    : "see tasks.task-plugins.enabled-plugins"));
      }
    }
    if (settings.is("server.security.useAuth", "true") && !settings.has("turboprop.auth.grants")) {
      found.add(
          "In Flyte, whoever signs in may do anything. Here they need a role, from"
              + " turboprop.auth.grants or from their token");
    }
    if (settings.is("server.security.useAuth", "true") && impliesExternalServer(settings)) {
      found.add(
          "auth.appAuth.authServerType is not set, so Flyte issues tokens itself. Here the server in"
              + " externalAuthServer.baseUrl does, unless you set the type to Self");
    }
    release.containers().forEach(container -> found.addAll(ofVariables(container, settings)));
    return found.stream().distinct().toList();
  }

  static boolean impliesExternalServer(SettingValues settings) {
    return !settings.has("auth.appAuth.authServerType")
        && settings.has("auth.appAuth.externalAuthServer.baseUrl");
  }

  private static boolean isPrintable(String word, SettingValues settings) {
    return settings.keys().stream()
        .noneMatch(
            key -> MountedFiles.isFromSecret(key.source()) && key.text().equalsIgnoreCase(word));
  }

  private static List<String> ofVariables(FlyteContainer container, SettingValues settings) {
    boolean injectsSecrets =
        container.role() == FlyteContainer.Role.WEBHOOK
            || container.role() == FlyteContainer.Role.BINARY;
    String prefix = settings.last("secrets.env-prefix").orElse("FLYTE_SECRET_");
    List<String> found = new ArrayList<>();
    for (String name :
        container.variables().stream().map(it -> it.path("name").asText()).toList()) {
      if (name.contains(".")) {
        found.add(
            "The variable %s of %s overrides a key in Flyte, and was not checked. Put it in a file"
                .formatted(name, container));
      } else if (injectsSecrets && name.startsWith(prefix)) {
        found.add(
            "If the variable %s of %s is a global secret, list it in turboprop.pods.globalSecrets"
                .formatted(name, container));
      }
    }
    return found;
  }
}
