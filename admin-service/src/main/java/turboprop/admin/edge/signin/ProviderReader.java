package turboprop.admin.edge.signin;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Optional;
import turboprop.admin.edge.oidc.ProviderSettings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** Reads how to reach the provider at which people sign in, and the external server. */
final class ProviderReader {
  private static final String BASE_URL = "baseUrl";
  private static final String PROXY = "httpProxyURL";
  private static final String NEEDS_TLS =
      "must be an https URL, or an http URL on loopback or with turboprop.auth.allowPlainHttp, got '%s'";

  private final Section auth;
  private final Section openId;
  private final Optional<Path> trustedCertificates;
  private final boolean allowsPlainHttp;

  ProviderReader(Configuration configuration) {
    Section own = configuration.section("turboprop.auth");
    this.auth = configuration.section("auth");
    this.openId = auth.section("userAuth.openId");
    this.trustedCertificates =
        own.string("trustedCertificates")
            .map(file -> SecuritySettings.readable(own, "trustedCertificates"));
    this.allowsPlainHttp = own.bool("allowPlainHttp", false);
  }

  Optional<ProviderSettings> ofPeople() {
    return url(openId, BASE_URL)
        .map(
            url ->
                settings(
                    url,
                    Optional.empty(),
                    openId.nonEmptyString("issuerUrl"),
                    auth.section("userAuth")))
        .map(provider -> reachable(provider, provider.url(), openId, BASE_URL));
  }

  /** As in Flyte, the server is the people's provider unless it has an address of its own. */
  ProviderSettings external() {
    Section server = auth.section("appAuth.externalAuthServer");
    Optional<URI> own = url(server, BASE_URL);
    Optional<URI> ofPeople = url(openId, BASE_URL);
    URI url =
        own.or(() -> ofPeople)
            .orElseThrow(
                () ->
                    server.invalid(
                        BASE_URL, "must be set, unless auth.userAuth.openId.baseUrl is"));
    boolean isSame = ofPeople.filter(other -> bare(other).equals(bare(url))).isPresent();
    Optional<String> issuer = isSame ? openId.nonEmptyString("issuerUrl") : Optional.empty();
    ProviderSettings provider = settings(url, url(server, "metadataUrl"), issuer, server);
    reachable(provider, url, own.isPresent() ? server : openId, BASE_URL);
    return reachable(provider, provider.documents().get(0), server, "metadataUrl");
  }

  private ProviderSettings settings(
      URI url, Optional<URI> metadataUrl, Optional<String> issuer, Section withProxy) {
    Optional<URI> common = proxy(auth);
    return new ProviderSettings(
        url,
        metadataUrl,
        issuer,
        proxy(withProxy).or(() -> common),
        trustedCertificates,
        allowsPlainHttp);
  }

  private static ProviderSettings reachable(
      ProviderSettings provider, URI url, Section section, String key) {
    if (!provider.mayReach(url)) {
      throw section.invalid(key, NEEDS_TLS.formatted(url));
    }
    return provider;
  }

  private static Optional<URI> proxy(Section section) {
    Optional<URI> proxy = url(section, PROXY);
    if (proxy.filter(url -> !"http".equals(url.getScheme()) || url.getHost() == null).isPresent()) {
      throw section.invalid(PROXY, "must be like http://proxy.example.com:3128");
    }
    return proxy;
  }

  /** The message leaves the value out, since a proxy's URL may hold a password. */
  private static Optional<URI> url(Section section, String key) {
    Optional<String> text = section.nonEmptyString(key);
    try {
      return text.isEmpty() ? Optional.empty() : Optional.of(new URI(text.get()));
    } catch (URISyntaxException e) {
      throw section.invalid(key, "must be a URL: " + e.getReason());
    }
  }

  private static String bare(URI url) {
    return url.toString().replaceFirst("/+$", "");
  }
}
