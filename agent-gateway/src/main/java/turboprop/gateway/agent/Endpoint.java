package turboprop.gateway.agent;

import java.net.URI;
import java.net.URISyntaxException;
import java.util.regex.Pattern;

/**
 * Where a deployment listens. Every form that Flyte's files use comes down to a host and a port.
 */
record Endpoint(String text, String host, int port) {
  private static final Pattern SCHEME =
      Pattern.compile(
          "^(?:dns://[^/]*/|(?:dns|k8s|kubernetes|passthrough|https?):///?|dns:(?!\\d+$))");

  static Endpoint parse(String text) {
    String address = SCHEME.matcher(text.strip()).replaceFirst("").replaceFirst("/$", "");
    URI uri;
    try {
      uri = new URI("grpc://" + (address.startsWith(":") ? "localhost" : "") + address);
    } catch (URISyntaxException e) {
      throw malformed(text);
    }
    boolean onlyAddress =
        uri.toString().equals("grpc://" + uri.getRawAuthority()) && uri.getUserInfo() == null;
    if (uri.getHost() == null || !onlyAddress || uri.getPort() == 0 || uri.getPort() > 65535) {
      throw malformed(text);
    }
    int defaultPort = text.startsWith("http://") ? 80 : 443;
    return new Endpoint(text, uri.getHost(), uri.getPort() < 0 ? defaultPort : uri.getPort());
  }

  /** gRPC's name for it. A cluster's DNS resolves {@code service.namespace}. */
  String target() {
    return "dns:///" + host.replace("[", "%5B").replace("]", "%5D") + ":" + port;
  }

  private static IllegalArgumentException malformed(String text) {
    return new IllegalArgumentException(
        "must be host:port, dns:///host:port or k8s://service.namespace:port, got '" + text + "'");
  }
}
