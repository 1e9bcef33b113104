package turboprop.gateway.runners.agent.deployment;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import turboprop.gateway.core.routing.AgentPlugin;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Flyte's sections for agents, and Turboprop's own settings. Each limit applies to each deployment
 * separately.
 *
 * @param local whether the gateway serves the connectors of its own Python
 * @param syncTypes task types that are sync where no listing says so
 * @param trusted whom to trust for TLS; if empty, the JVM's roots
 */
public record AgentSettings(
    List<PluginSettings> plugins,
    boolean local,
    Set<String> syncTypes,
    Duration unreachableWait,
    Duration outageLimit,
    int maxStartsInFlight,
    int maxPollsInFlight,
    int maxReplyBytes,
    List<X509Certificate> trusted) {

  public static AgentSettings read(Configuration configuration) {
    Section section = configuration.section("turboprop.agents");
    long maxReplyBytes = section.bytes("maxReplySize", 32L << 20);
    if (maxReplyBytes < 1024 || maxReplyBytes > 1L << 30) {
      throw section.invalid("maxReplySize", "must be from 1Ki to 1Gi");
    }
    return new AgentSettings(
        Arrays.stream(AgentPlugin.values())
            .map(plugin -> PluginSettings.read(configuration, plugin))
            .toList(),
        section.bool("local", false),
        Set.copyOf(section.strings("syncTaskTypes")),
        section.positiveDuration("unreachableWait", Duration.ofMinutes(2)),
        section.positiveDuration("outageLimit", Duration.ofHours(1)),
        section.integer("maxStartsInFlight", 256, 1, 100_000),
        section.integer("maxPollsInFlight", 64, 1, 100_000),
        (int) maxReplyBytes,
        section.value("trustedCertificates", AgentSettings::certificates).orElse(List.of()));
  }

  private static List<X509Certificate> certificates(String file) {
    try (InputStream in = Files.newInputStream(Path.of(file))) {
      var found = CertificateFactory.getInstance("X.509").generateCertificates(in);
      if (found.isEmpty()) {
        throw new CertificateException("it has none");
      }
      return found.stream().map(X509Certificate.class::cast).toList();
    } catch (IOException | CertificateException e) {
      throw new IllegalArgumentException("must name a file of PEM certificates: " + e, e);
    }
  }
}
