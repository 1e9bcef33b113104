package turboprop.gateway.runners.agent.client;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where an agent listens: a host and port, or a Unix socket. */
public sealed interface AgentEndpoint {
  Pattern HOST_SCHEME =
      Pattern.compile(
          "^(?:dns://[^/]*/|(?:dns|k8s|kubernetes|passthrough|https?):///?|dns:(?!\\d+$))");
  Pattern UNIX_SCHEME = Pattern.compile("unix:(?://(?=/)|(?!//|\\d+$))([^\\x00]+)");

  /** As the operator wrote it. */
  String text();

  record Host(String text, String name, int port) implements AgentEndpoint {
    /** gRPC's name for it. A cluster's DNS resolves {@code service.namespace}. */
    public String target() {
      return "dns:///" + name.replace("[", "%5B").replace("]", "%5D") + ":" + port;
    }
  }

  record UnixSocket(String text, Path path) implements AgentEndpoint {}

  static AgentEndpoint parse(String text) {
    Matcher unix = UNIX_SCHEME.matcher(text.strip());
    return unix.matches() ? new UnixSocket(text, Path.of(unix.group(1))) : host(text);
  }

  private static Host host(String text) {
    String given = HOST_SCHEME.matcher(text.strip()).replaceFirst("").replaceFirst("/$", "");
    String address = given.startsWith(":") ? "localhost" + given : given;
    URI uri;
    try {
      // A URI's host cannot have an underscore, as the name of a Compose service can.
      uri = new URI("grpc://" + address.replace('_', 'x'));
    } catch (URISyntaxException e) {
      throw malformed(text);
    }
    boolean onlyAddress =
        uri.toString().equals("grpc://" + uri.getRawAuthority()) && uri.getUserInfo() == null;
    if (uri.getHost() == null || !onlyAddress || uri.getPort() == 0 || uri.getPort() > 65535) {
      throw malformed(text);
    }
    int defaultPort = text.startsWith("http://") ? 80 : 443;
    String name = address.substring(0, uri.getHost().length());
    return new Host(text, name, uri.getPort() < 0 ? defaultPort : uri.getPort());
  }

  private static IllegalArgumentException malformed(String text) {
    return new IllegalArgumentException(
        "must be host:port, dns:///host:port, k8s://service.namespace:port or unix:///path, got '%s'"
            .formatted(text));
  }
}
