package turboprop.admin.edge.signin;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import turboprop.admin.edge.access.TokenPolicy;
import turboprop.admin.edge.oidc.ProviderSettings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.config.Section;

/** How admin's port is protected. */
public record SecuritySettings(
    Optional<Tls> tls, Optional<IssuerSettings> issuer, TokenPolicy tokens, boolean publicMetrics) {

  /** Both are PEM files. */
  public record Tls(Path certificate, Path key) {}

  public static SecuritySettings read(Configuration configuration) {
    Section security = configuration.section("server.security");
    Section own = configuration.section("turboprop.auth");
    boolean signsIn = security.bool("useAuth", false);
    boolean allowAnonymous = own.bool("allowAnonymous", false);
    String host = PlatformSettings.read(configuration).httpHost();
    if (!signsIn && !allowAnonymous && !ProviderSettings.isLoopback(host)) {
      throw configuration
          .root()
          .invalid(
              "turboprop.http.host",
              ("is %s, where anyone who reaches the port could run code. Turn on"
                      + " server.security.useAuth, or set turboprop.auth.allowAnonymous")
                  .formatted(host));
    }
    Optional<IssuerSettings> issuer =
        signsIn ? Optional.of(IssuerSettings.of(configuration)) : Optional.empty();
    // These are known keys even where they have no effect.
    List.of(
            "trustedCertificates",
            "allowPlainHttp",
            "taskTokenLifespan",
            "maxRenewal",
            "deviceFlow")
        .forEach(own::string);
    return new SecuritySettings(
        security.bool("secure", false) ? Optional.of(tls(security)) : Optional.empty(),
        issuer,
        RoleSettings.of(
            own,
            issuer.<List<String>>map(on -> on.clientConfig().getScopesList()).orElse(List.of())),
        own.bool("publicMetrics", false));
  }

  private static Tls tls(Section security) {
    return new Tls(readable(security, "ssl.certificateFile"), readable(security, "ssl.keyFile"));
  }

  static Path readable(Section section, String key) {
    Path file = Path.of(section.requiredString(key));
    if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
      throw section.invalid(key, "must be a PEM file that can be read, got '" + file + "'");
    }
    return file;
  }
}
