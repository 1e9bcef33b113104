package turboprop.admin.base.api;

import io.netty.util.NetUtil;
import java.net.URI;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import turboprop.runtime.config.Configuration;

/**
 * The names under which this API may be reached. Whoever reaches it can run code, so a foreign web
 * page must not reach it, neither across origins nor by DNS rebinding.
 *
 * @param publicUrl the origin that clients use, where a proxy stands between them and us
 * @param authorized the origins among Flyte's {@code auth.authorizedUris}
 */
public record ApiHosts(Set<String> allowed, Optional<String> publicUrl, List<URI> authorized) {
  private static final String ANY = "*";

  public static ApiHosts read(Configuration configuration) {
    var admin = configuration.section("turboprop.admin");
    Optional<URI> publicUrl = admin.value("publicUrl", ApiHosts::origin);
    Set<String> allowed = new HashSet<>(Set.of("localhost"));
    for (String host : admin.strings("allowedHosts")) {
      if (!host.equals(ANY) && !host.matches("[\\w.-]+")) {
        throw admin.invalid(
            "allowedHosts",
            "must list host names without scheme or port, or *, got '" + host + "'");
      }
      allowed.add(host.toLowerCase(Locale.ROOT));
    }
    publicUrl.ifPresent(url -> allowed.add(url.getHost()));
    List<URI> authorized = authorized(configuration);
    authorized.forEach(url -> allowed.add(url.getHost()));
    return new ApiHosts(Set.copyOf(allowed), publicUrl.map(ApiHosts::text), authorized);
  }

  /** An entry that is no origin, such as {@code api://flyte}, is only an audience. */
  private static List<URI> authorized(Configuration configuration) {
    if (!configuration.section("server.security").bool("useAuth", false)) {
      return List.of();
    }
    return configuration.section("auth").strings("authorizedUris").stream()
        .filter(uri -> uri.matches("(?i)https?://[a-z0-9.-]+(:\\d{1,5})?/?"))
        .filter(uri -> URI.create(uri).getHost() != null)
        .map(ApiHosts::origin)
        .toList();
  }

  /**
   * The origin that a client used. A proxy that ends TLS hides its scheme, so as in Flyte that is
   * taken from the first authorized URI with the request's host and port.
   */
  public String originOf(boolean isTls, String authority) {
    Optional<String> listed =
        authorized.stream()
            .filter(url -> !isTls || url.getScheme().equals("https"))
            .filter(
                url ->
                    authority.equalsIgnoreCase(url.getAuthority())
                        || authority.equalsIgnoreCase(url.getAuthority() + ":" + usualPort(url)))
            .map(ApiHosts::text)
            .findFirst();
    return publicUrl.or(() -> listed).orElse((isTls ? "https://" : "http://") + authority);
  }

  /** An IP address is always allowed, since DNS rebinding works only with a name. */
  public boolean allowsHost(String host) {
    return allowed.contains(ANY)
        || allowed.contains(host.toLowerCase(Locale.ROOT))
        || NetUtil.isValidIpV4Address(host)
        || NetUtil.isValidIpV6Address(host);
  }

  /** Only our own pages may call us. The scheme is left out, since a proxy may have ended TLS. */
  public boolean allowsOrigin(String origin, String authority) {
    return origin.equalsIgnoreCase("http://" + authority)
        || origin.equalsIgnoreCase("https://" + authority)
        || publicUrl.filter(origin::equalsIgnoreCase).isPresent();
  }

  private static URI origin(String text) {
    URI url = URI.create(text.toLowerCase(Locale.ROOT));
    if (!url.toString().matches("https?://[^/?#@]+/?") || url.getHost() == null) {
      throw new IllegalArgumentException(
          "must be like https://flyte.example.com, without a path, got '" + text + "'");
    }
    // A browser leaves the usual port out of its Origin.
    return url.getPort() == usualPort(url)
        ? URI.create(url.getScheme() + "://" + url.getHost())
        : url;
  }

  private static int usualPort(URI url) {
    return url.getScheme().equals("https") ? 443 : 80;
  }

  private static String text(URI origin) {
    return origin.getScheme() + "://" + origin.getAuthority();
  }
}
