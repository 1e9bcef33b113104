package turboprop.admin.edge.signin;

import flyteidl.service.PublicClientAuthConfigResponse;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.api.ApiHosts;
import turboprop.admin.edge.authserver.AuthServerSettings;
import turboprop.admin.edge.oidc.ProviderSettings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.config.Section;

/**
 * Flyte's {@code auth} section: whose tokens are taken, and what clients are told. Exactly one of
 * {@code external} and {@code self} is present.
 *
 * @param tokenHeaders where a token is looked for, in this order
 */
public record IssuerSettings(
    Optional<ExternalServer> external,
    Optional<AuthServerSettings> self,
    BrowserSettings browser,
    PublicClientAuthConfigResponse clientConfig,
    List<String> tokenHeaders,
    Duration taskTokenLifespan) {
  private static final List<String> USUAL_SCOPES = List.of("all", "offline");

  /** A token must be for one of the audiences. */
  record ExternalServer(ProviderSettings provider, List<String> audiences) {}

  static IssuerSettings of(Configuration configuration) {
    Section auth = configuration.section("auth");
    Optional<String> publicUrl = ApiHosts.read(configuration).publicUrl();
    var commandLine = clientConfig(auth, publicUrl);
    var providers = new ProviderReader(configuration);
    Optional<ExternalServer> external = Optional.empty();
    Optional<AuthServerSettings> self = Optional.empty();
    if (isExternal(auth.section("appAuth"))) {
      external = Optional.of(new ExternalServer(providers.external(), audiences(auth, publicUrl)));
    } else {
      self = Optional.of(AuthServerSettings.of(configuration, ownUrls(configuration, publicUrl)));
    }
    // The advertised header comes first, since a proxy may use the standard one for itself.
    Stream<String> headers =
        Stream.of(
            commandLine.getAuthorizationMetadataKey(),
            header(auth, "httpAuthorizationHeader"),
            "authorization");
    return new IssuerSettings(
        external,
        self,
        BrowserSettings.of(
            configuration, providers, external.map(ExternalServer::provider), commandLine),
        commandLine,
        headers.distinct().toList(),
        configuration
            .section("turboprop.auth")
            .positiveDuration("taskTokenLifespan", Duration.ofMinutes(10)));
  }

  /** {@code Self} is the default as in Flyte, unless the settings name an external server. */
  private static boolean isExternal(Section app) {
    Optional<String> type = app.nonEmptyString("authServerType");
    return switch (type.orElse("").toLowerCase(Locale.ROOT)) {
      case "" -> app.nonEmptyString("externalAuthServer.baseUrl").isPresent();
      case "external" -> true;
      case "self" -> false;
      default ->
          throw app.invalid(
              "authServerType", "must be Self or External, got '" + type.orElseThrow() + "'");
    };
  }

  /** Unlike in Flyte, a request's own Host is not a valid audience, since the caller chooses it. */
  private static List<String> audiences(Section auth, Optional<String> publicUrl) {
    Section server = auth.section("appAuth.externalAuthServer");
    List<String> audiences =
        Stream.of(
                server.strings("allowedAudience"),
                auth.strings("authorizedUris"),
                publicUrl.stream().toList())
            .flatMap(List::stream)
            .filter(audience -> !audience.isBlank())
            .toList();
    // Some servers take "any" to mean that the audience goes unchecked.
    if (audiences.isEmpty() || audiences.contains("any")) {
      throw server.invalid(
          "allowedAudience", "must list the audiences of the tokens meant for Turboprop");
    }
    return audiences;
  }

  private static List<String> ownUrls(Configuration configuration, Optional<String> publicUrl) {
    List<String> urls =
        Stream.concat(
                publicUrl.stream(),
                configuration.section("auth").strings("authorizedUris").stream())
            .filter(url -> !url.isBlank())
            .toList();
    String scheme =
        configuration.section("server.security").bool("secure", false) ? "https" : "http";
    return urls.isEmpty()
        ? List.of(scheme + "://localhost:" + PlatformSettings.read(configuration).httpPort())
        : urls;
  }

  private static PublicClientAuthConfigResponse clientConfig(
      Section auth, Optional<String> publicUrl) {
    Section client = auth.section("appAuth.thirdPartyConfig.flyteClient");
    List<String> scopes = client.strings("scopes");
    return PublicClientAuthConfigResponse.newBuilder()
        .setClientId(client.string("clientId", "flytectl"))
        .setRedirectUri(client.string("redirectUri", "http://localhost:53593/callback"))
        .addAllScopes(scopes.isEmpty() ? USUAL_SCOPES : scopes)
        .setAudience(client.string("audience", ""))
        .setAuthorizationMetadataKey(header(auth, "grpcAuthorizationHeader"))
        .setServiceHttpEndpoint(publicUrl.orElse(""))
        .build();
  }

  private static String header(Section auth, String key) {
    String name = auth.nonEmptyString(key).orElse("flyte-authorization");
    if (!name.matches("[\\w.-]+")) {
      throw auth.invalid(key, "must be a header's name, got '" + name + "'");
    }
    return name.toLowerCase(Locale.ROOT);
  }
}
