package turboprop.gateway.runners.agent.deployment;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.gateway.core.routing.AgentPlugin;
import turboprop.gateway.runners.agent.client.DeploymentSettings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * The section of one agent plugin.
 *
 * @param deployments in the order in which they win a task type: named ones, then the default
 * @param mappings task types to the names of deployments, which may not exist
 */
public record PluginSettings(
    AgentPlugin plugin,
    List<DeploymentSettings> deployments,
    Map<String, String> mappings,
    Set<String> supportedTypes,
    Duration discoveryInterval,
    Duration longestPollInterval,
    int maxPollFailures,
    TokenBucket.Rate readRate,
    TokenBucket.Rate writeRate) {

  public static PluginSettings read(Configuration configuration, AgentPlugin plugin) {
    Section section = configuration.section("plugins." + plugin.id());
    Section webApi = section.section("webApi");
    return new PluginSettings(
        plugin,
        deployments(section, plugin),
        section.stringMap(plugin.mappingKey),
        Set.copyOf(section.strings("supportedTaskTypes")),
        section.positiveDuration("pollInterval", Duration.ofSeconds(10)),
        webApi.positiveDuration("caching.resyncInterval", Duration.ofSeconds(30)),
        webApi.integer("caching.maxSystemFailures", 5, 0, Integer.MAX_VALUE),
        rate(webApi.section("readRateLimiter")),
        rate(webApi.section("writeRateLimiter")));
  }

  /** One line for each mapping to a deployment that is not defined. */
  public List<String> warnings() {
    return mappings.entrySet().stream()
        .filter(mapping -> deployments.stream().noneMatch(d -> d.name().equals(mapping.getValue())))
        .map(
            mapping ->
                "%s gives task type '%s' to '%s', which is not defined. Tasks of that type will fail"
                    .formatted(plugin.mappingPath(), mapping.getKey(), mapping.getValue()))
        .toList();
  }

  private static List<DeploymentSettings> deployments(Section section, AgentPlugin plugin) {
    List<DeploymentSettings> deployments = new ArrayList<>();
    section
        .sectionMap(plugin.namedKey)
        .forEach(
            (name, named) -> {
              if (name.equals(plugin.defaultKey)) {
                throw named.invalid("this name is taken by the default deployment");
              }
              deployments.add(
                  DeploymentSettings.read(name, named, plugin)
                      .orElseThrow(() -> named.invalid("endpoint", "must be set")));
            });
    DeploymentSettings.read(plugin.defaultKey, section.section(plugin.defaultKey), plugin)
        .ifPresent(deployments::add);
    return List.copyOf(deployments);
  }

  private static TokenBucket.Rate rate(Section limiter) {
    double perSecond = limiter.decimal("qps", Double.POSITIVE_INFINITY);
    if (perSecond < 0.001) {
      throw limiter.invalid("qps", "must be at least 0.001; leave it out for no limit");
    }
    return new TokenBucket.Rate(perSecond, limiter.integer("burst", 100, 1, 1_000_000));
  }
}
