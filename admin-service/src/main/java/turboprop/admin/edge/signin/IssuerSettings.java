package turboprop.admin.edge.signin;

import flyteidl.service.PublicClientAuthConfigResponse;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.api.ApiHosts;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Flyte's {@code auth} section: whose tokens are taken, and what clients are told.
 *
 * @param audiences a token must be for one of these. Never empty
 */
public record IssuerSettings(
    URI url,
    Optional<Path> trustedCertificates,
    List<String> audiences,
    PublicClientAuthConfigResponse clientConfig,
    BrowserClient browserClient) {
  private static final List<String> USUAL_SCOPES = List.of("all", "offline");

  static IssuerSettings of(Configuration configuration, Optional<Path> trustedCertificates) {
    Section auth = configuration.section("auth");
    Section app = auth.section("appAuth");
    if (!app.string("authServerType", "External").equalsIgnoreCase("External")) {
      throw app.invalid("authServerType", "must be External: Turboprop issues no tokens itself");
    }
    if (trustedCertificates.isPresent()) {
      SecuritySettings.readable(configuration.section("turboprop.auth"), "trustedCertificates");
    }
    Section server = app.section("externalAuthServer");
    Optional<String> publicUrl = ApiHosts.read(configuration).publicUrl();
    var commandLine = clientConfig(auth, app.section("thirdPartyConfig.flyteClient"), publicUrl);
    return new IssuerSettings(
        server
            .value("baseUrl", IssuerSettings::issuerUrl)
            .orElseThrow(() -> server.invalid("baseUrl", "must be set when useAuth is on")),
        trustedCertificates,
        audiences(auth, server, publicUrl),
        commandLine,
        BrowserClient.of(auth.section("userAuth.openId"), commandLine));
  }

  /** The header that clients are told to use. They may use {@code authorization} as well. */
  String tokenHeader() {
    return clientConfig.getAuthorizationMetadataKey();
  }

  /** Unlike in Flyte, a request's own Host is not a valid audience, since the caller chooses it. */
  private static List<String> audiences(Section auth, Section server, Optional<String> publicUrl) {
    List<String> audiences =
        Stream.of(
                server.strings("allowedAudience"),
                auth.strings("authorizedUris"),
                publicUrl.stream().toList())
            .flatMap(List::stream)
            .filter(audience -> !audience.isBlank())
            .toList();
    // To Quarkus, "any" means that the audience goes unchecked.
    if (audiences.isEmpty() || audiences.contains("any")) {
      throw server.invalid(
          "allowedAudience", "must list the audiences of the tokens meant for Turboprop");
    }
    return audiences;
  }

  private static PublicClientAuthConfigResponse clientConfig(
      Section auth, Section client, Optional<String> publicUrl) {
    List<String> scopes = client.strings("scopes");
    return PublicClientAuthConfigResponse.newBuilder()
        .setClientId(client.string("clientId", "flytectl"))
        .setRedirectUri(client.string("redirectUri", "http://localhost:53593/callback"))
        .addAllScopes(scopes.isEmpty() ? USUAL_SCOPES : scopes)
        .setAudience(client.string("audience", ""))
        .setAuthorizationMetadataKey(
            auth.value("grpcAuthorizationHeader", IssuerSettings::headerName)
                .orElse("flyte-authorization"))
        .setServiceHttpEndpoint(publicUrl.orElse(""))
        .build();
  }

  private static String headerName(String text) {
    if (!text.matches("[\\w.-]+")) {
      throw new IllegalArgumentException("must be a header's name, got '" + text + "'");
    }
    return text.toLowerCase(Locale.ROOT);
  }

  /** Whoever could change the issuer's keys on their way to us could sign any token. */
  private static URI issuerUrl(String text) {
    URI url = URI.create(text);
    if (url.getHost() == null
        || !("https".equals(url.getScheme())
            || ("http".equals(url.getScheme()) && SecuritySettings.isLoopback(url.getHost())))) {
      throw new IllegalArgumentException(
          "must be an https URL, or an http URL on loopback, got '" + text + "'");
    }
    return url;
  }
}
