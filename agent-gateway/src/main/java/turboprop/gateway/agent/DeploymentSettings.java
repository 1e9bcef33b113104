package turboprop.gateway.agent;

import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import turboprop.runtime.config.Section;

/** One configured agent endpoint. */
record DeploymentSettings(
    String name,
    Endpoint endpoint,
    boolean insecure,
    ServiceConfig serviceConfig,
    Map<Call, Duration> timeouts) {

  /** An agent that never answers must be found out, whatever the timeouts say. */
  private static final Duration LONGEST_LISTING = Duration.ofSeconds(30);

  /**
   * Empty while the endpoint is. As in Flyte, only the default deployment is insecure by default.
   */
  static Optional<DeploymentSettings> read(String name, Section section, AgentPlugin plugin) {
    boolean insecure = section.bool("insecure", name.equals(plugin.defaultKey));
    ServiceConfig serviceConfig =
        section.value("defaultServiceConfig", ServiceConfig::parse).orElse(ServiceConfig.NONE);
    Map<Call, Duration> timeouts = timeouts(section);
    return section
        .string("endpoint")
        .filter(text -> !text.isBlank())
        .flatMap(text -> section.value("endpoint", Endpoint::parse))
        .map(endpoint -> new DeploymentSettings(name, endpoint, insecure, serviceConfig, timeouts));
  }

  /** Zero means no deadline. */
  Duration timeout(Call call) {
    Duration timeout = timeouts.getOrDefault(call, call.defaultTimeout);
    boolean tooLong = timeout.isZero() || timeout.compareTo(LONGEST_LISTING) > 0;
    return call == Call.LIST && tooLong ? LONGEST_LISTING : timeout;
  }

  private static Map<Call, Duration> timeouts(Section section) {
    Optional<Duration> general = section.duration("defaultTimeout");
    Optional<Duration> underOldName = section.duration("timeouts.DoTask");
    Map<Call, Duration> timeouts = new EnumMap<>(Call.class);
    for (Call call : Call.values()) {
      section
          .duration("timeouts." + call.method)
          .or(() -> call == Call.EXECUTE ? underOldName : Optional.empty())
          .or(() -> general)
          .ifPresent(timeout -> timeouts.put(call, timeout));
    }
    return timeouts;
  }
}
