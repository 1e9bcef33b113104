package turboprop.admin.edge.signin;

import io.smallrye.config.ConfigSourceContext;
import io.smallrye.config.ConfigSourceFactory;
import io.smallrye.config.PropertiesConfigSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.eclipse.microprofile.config.spi.ConfigSource;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

/** Gives Quarkus its keys for TLS and headers, derived from {@link SecuritySettings}. */
public final class QuarkusSecurity implements ConfigSourceFactory {
  /** Above system properties and the environment, like the platform's own keys. */
  private static final int ORDINAL = 450;

  @Override
  public Iterable<ConfigSource> getConfigSources(ConfigSourceContext context) {
    return List.of(
        new PropertiesConfigSource(
            keys(Configuration.ofThisProcess()), "Turboprop's security settings", ORDINAL));
  }

  static Map<String, String> keys(Configuration configuration) {
    SecuritySettings settings = SecuritySettings.read(configuration);
    Map<String, String> keys = new HashMap<>();
    if (settings.issuer().isPresent()) {
      // A session's cookies need as much room over HTTP/2 as HTTP/1 gives them.
      keys.put("quarkus.http.limits.max-header-list-size", "20480");
    }
    settings.tls().ifPresent(tls -> addTls(tls, PlatformSettings.read(configuration), keys));
    // A dollar sign is not the start of an expression.
    keys.replaceAll((key, value) -> value.replace("$", "\\$"));
    return keys;
  }

  private static void addTls(
      SecuritySettings.Tls tls, PlatformSettings platform, Map<String, String> keys) {
    keys.put("quarkus.http.ssl-port", String.valueOf(platform.httpPort()));
    keys.put("quarkus.http.insecure-requests", "disabled");
    keys.put("quarkus.http.ssl.certificate.files[0]", tls.certificate().toString());
    keys.put("quarkus.http.ssl.certificate.key-files[0]", tls.key().toString());
    keys.put("quarkus.http.ssl.certificate.reload-period", "1m");
    keys.put("quarkus.http.ssl.protocols", "TLSv1.3,TLSv1.2");
  }
}
