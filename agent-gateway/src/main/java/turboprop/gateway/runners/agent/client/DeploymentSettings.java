package turboprop.gateway.runners.agent.client;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import turboprop.gateway.core.routing.AgentPlugin;
import turboprop.runtime.config.Section;

/** One configured agent endpoint. */
public record DeploymentSettings(
    String name,
    AgentEndpoint endpoint,
    boolean insecure,
    ServiceConfig serviceConfig,
    Map<AgentMethod, Duration> timeouts) {

  /** Caps the ListAgents timeout, so that an agent that never answers is noticed. */
  private static final Duration LONGEST_LISTING = Duration.ofSeconds(30);

  /** Empty if no endpoint is set. As in Flyte, only the default agent defaults to insecure. */
  public static Optional<DeploymentSettings> read(
      String name, Section section, AgentPlugin plugin) {
    boolean insecure = section.bool("insecure", name.equals(plugin.defaultKey));
    ServiceConfig serviceConfig =
        section.value("defaultServiceConfig", ServiceConfig::parse).orElse(ServiceConfig.NONE);
    Map<AgentMethod, Duration> timeouts = timeouts(section);
    return section
        .string("endpoint")
        .filter(text -> !text.isBlank())
        .flatMap(text -> section.value("endpoint", AgentEndpoint::parse))
        .map(endpoint -> new DeploymentSettings(name, endpoint, insecure, serviceConfig, timeouts));
  }

  /** Zero means no deadline. */
  public Duration timeout(AgentMethod call) {
    Duration timeout = timeouts.getOrDefault(call, call.defaultTimeout);
    boolean tooLong = timeout.isZero() || timeout.compareTo(LONGEST_LISTING) > 0;
    return call == AgentMethod.LIST && tooLong ? LONGEST_LISTING : timeout;
  }

  private static Map<AgentMethod, Duration> timeouts(Section section) {
    Optional<Duration> general = section.duration("defaultTimeout");
    Optional<Duration> underOldName = section.duration("timeouts.DoTask");
    Map<AgentMethod, Duration> timeouts = new EnumMap<>(AgentMethod.class);
    for (AgentMethod call : AgentMethod.values()) {
      section
          .duration("timeouts." + call.method)
          .or(() -> call == AgentMethod.EXECUTE ? underOldName : Optional.empty())
          .or(() -> general)
          .ifPresent(timeout -> timeouts.put(call, timeout));
    }
    return timeouts;
  }
}
