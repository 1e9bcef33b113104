package turboprop.runtime.config;

import io.smallrye.config.ConfigSourceContext;
import io.smallrye.config.ConfigSourceFactory;
import io.smallrye.config.PropertiesConfigSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.config.spi.ConfigSource;

/** Gives Quarkus its own keys, derived from {@link PlatformSettings}, so that each is set once. */
public final class QuarkusSettings implements ConfigSourceFactory {
  /**
   * Outranks system properties and the environment. {@link Configuration} has already applied their
   * {@code turboprop} keys, which Quarkus would otherwise read without checks or escaping.
   */
  private static final int ORDINAL = 450;

  private static final String CONSUMERS = "mp.messaging.connector.smallrye-kafka.";
  private static final String TOKEN_URLS = "org.apache.kafka.sasl.oauthbearer.allowed.urls";
  private static final String DATABASE = "turboprop.database.";
  private static final String LOG_LEVEL = "quarkus.log.category.\"turboprop\".level";

  @Override
  public Iterable<ConfigSource> getConfigSources(ConfigSourceContext context) {
    Configuration configuration = Configuration.ofThisProcess();
    PlatformSettings settings = PlatformSettings.read(configuration);
    // A misspelt key must not leave a connection unencrypted.
    configuration.rejectUnknownKeysIn("kafka", "database", "log", "tracing");
    // The Kafka client calls no token endpoint that this property does not name.
    settings.kafkaSecurity().tokenEndpoint().ifPresent(url -> System.setProperty(TOKEN_URLS, url));
    return List.of(source(settings));
  }

  static ConfigSource source(PlatformSettings settings) {
    long sessionMillis = settings.sessionTimeout().toMillis();
    Map<String, String> keys = new HashMap<>();
    keys.put("quarkus.http.host", settings.httpHost());
    keys.put("quarkus.http.port", String.valueOf(settings.httpPort()));
    keys.put("kafka.bootstrap.servers", settings.bootstrapServers());
    keys.put("turboprop.cluster", settings.cluster());
    settings.kafkaSecurity().properties().forEach((key, value) -> keys.put("kafka." + key, value));
    settings.database().datasourceKeys().forEach((key, value) -> keys.put(DATABASE + key, value));
    String json = String.valueOf(settings.telemetry().jsonLogs());
    keys.put("quarkus.log.console.json.enabled", json);
    keys.put("quarkus.log.file.json.enabled", json);
    settings.telemetry().logLevel().ifPresent(level -> keys.put(LOG_LEVEL, level));
    keys.put(CONSUMERS + "session.timeout.ms", String.valueOf(sessionMillis));
    keys.put(CONSUMERS + "heartbeat.interval.ms", String.valueOf(sessionMillis / 10));
    settings.stableInstance().ifPresent(id -> keys.put(CONSUMERS + "group.instance.id", id));
    // A dollar sign in a password is not the start of an expression.
    keys.replaceAll((key, value) -> value.replace("$", "\\$"));
    return new PropertiesConfigSource(keys, "Turboprop's configuration files", ORDINAL);
  }
}
