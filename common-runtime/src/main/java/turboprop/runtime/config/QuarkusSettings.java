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
   * Above system properties and the environment. Their {@code turboprop} keys are already taken in,
   * and read directly they would be neither checked nor escaped.
   */
  private static final int ORDINAL = 450;

  private static final String CONSUMERS = "mp.messaging.connector.smallrye-kafka.";

  @Override
  public Iterable<ConfigSource> getConfigSources(ConfigSourceContext context) {
    return List.of(source(PlatformSettings.read(Configuration.ofThisProcess())));
  }

  static ConfigSource source(PlatformSettings settings) {
    long sessionMillis = settings.sessionTimeout().toMillis();
    Map<String, String> keys = new HashMap<>();
    keys.put("quarkus.http.host", settings.httpHost());
    keys.put("quarkus.http.port", String.valueOf(settings.httpPort()));
    keys.put("kafka.bootstrap.servers", settings.bootstrapServers());
    keys.put("turboprop.cluster", settings.cluster());
    keys.put("turboprop.database.reactive-url", settings.database().reactiveUrl());
    keys.put("turboprop.database.jdbc-url", settings.database().jdbcUrl());
    keys.put("turboprop.database.user", settings.database().user());
    keys.put("turboprop.database.password", settings.database().password());
    keys.put(CONSUMERS + "session.timeout.ms", String.valueOf(sessionMillis));
    keys.put(CONSUMERS + "heartbeat.interval.ms", String.valueOf(sessionMillis / 10));
    settings.stableInstance().ifPresent(id -> keys.put(CONSUMERS + "group.instance.id", id));
    // A dollar sign in a password is not the start of an expression.
    keys.replaceAll((key, value) -> value.replace("$", "\\$"));
    return new PropertiesConfigSource(keys, "Turboprop's configuration files", ORDINAL);
  }
}
