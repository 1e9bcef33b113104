package turboprop.admin.edge.oidc;

import com.google.common.net.InetAddresses;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * How to reach an OIDC provider.
 *
 * @param metadataUrl where its discovery document is, relative to {@code url}
 * @param issuer an {@code iss} that its tokens may have, besides the one in its document
 */
public record ProviderSettings(
    URI url,
    Optional<URI> metadataUrl,
    Optional<String> issuer,
    Optional<URI> proxy,
    Optional<Path> trustedCertificates,
    boolean allowsPlainHttp) {

  /** The places of the discovery document, in the order in which they are tried. */
  public List<URI> documents() {
    URI folder = URI.create(url.toString().replaceFirst("/*$", "/"));
    return Stream.concat(
            metadataUrl.stream(),
            Stream.of(".well-known/openid-configuration", ".well-known/oauth-authorization-server")
                .map(URI::create))
        .map(folder::resolve)
        .distinct()
        .toList();
  }

  /** Whoever could change the provider's keys on their way to us could sign any token. */
  public boolean mayReach(URI address) {
    return address.getHost() != null
        && ("https".equals(address.getScheme())
            || ("http".equals(address.getScheme())
                && (allowsPlainHttp || isLoopback(address.getHost()))));
  }

  /** Asks no name server, whose answer could change. */
  public static boolean isLoopback(String host) {
    String bare = host.replaceAll("[\\[\\]]", "");
    return InetAddresses.isInetAddress(bare)
        ? InetAddresses.forString(bare).isLoopbackAddress()
        : bare.equalsIgnoreCase("localhost");
  }
}
