package turboprop.admin.base.api;

import io.netty.util.NetUtil;
import java.net.URI;
import java.util.HashSet;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import turboprop.runtime.config.Configuration;

/**
 * The names under which this API may be reached. Whoever reaches it can run code, so a foreign web
 * page must not reach it, neither across origins nor by DNS rebinding.
 *
 * @param publicUrl the origin that clients use, where a proxy stands between them and us
 */
public record ApiHosts(Set<String> allowed, Optional<String> publicUrl) {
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
    return new ApiHosts(
        Set.copyOf(allowed), publicUrl.map(url -> url.getScheme() + "://" + url.getAuthority()));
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
    int usualPort = url.getScheme().equals("https") ? 443 : 80;
    return url.getPort() == usualPort ? URI.create(url.getScheme() + "://" + url.getHost()) : url;
  }
}
