package turboprop.runtime.config;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * How a service logs and traces.
 *
 * @param logLevel the level of Turboprop's own loggers
 * @param tracesUrl where spans are posted; empty if tracing is off
 * @param sampleRatio the share of executions that are traced
 */
public record TelemetrySettings(
    boolean jsonLogs, Optional<String> logLevel, Optional<String> tracesUrl, double sampleRatio) {
  private static final String TRACES_PATH = "/v1/traces";

  static TelemetrySettings of(Section own) {
    double ratio = own.decimal("tracing.sampleRatio", 1);
    if (!(ratio >= 0 && ratio <= 1)) {
      throw own.invalid("tracing.sampleRatio", "must be from 0 to 1");
    }
    return new TelemetrySettings(
        choice(own, "log.format", List.of("text", "json")).equals(Optional.of("json")),
        choice(own, "log.level", List.of("debug", "info", "warn", "error")),
        own.nonEmptyString("tracing.endpoint")
            .flatMap(set -> own.value("tracing.endpoint", TelemetrySettings::tracesUrl)),
        ratio);
  }

  private static Optional<String> choice(Section own, String key, List<String> choices) {
    Optional<String> chosen = own.nonEmptyString(key).map(text -> text.toLowerCase(Locale.ROOT));
    if (chosen.isPresent() && !choices.contains(chosen.get())) {
      throw own.invalid(
          key, "must be one of %s, got '%s'".formatted(String.join(", ", choices), chosen.get()));
    }
    return chosen;
  }

  private static String tracesUrl(String endpoint) {
    ValueParsers.httpUrl(
        endpoint,
        url -> endpoint.matches("[^?#@]+"),
        "a URL such as http://collector:4318, with no user or query");
    String base = endpoint.replaceFirst("/+$", "");
    return base.endsWith(TRACES_PATH) ? base : base + TRACES_PATH;
  }
}
