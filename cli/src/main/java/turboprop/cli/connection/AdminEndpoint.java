package turboprop.cli.connection;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import turboprop.cli.CommandException;
import turboprop.cli.connection.ClientConfig.ClientSetting;

public record AdminEndpoint(String host, int port, boolean tls) {
  /** Where pyflyte looks when it has no configuration. */
  public static final int DEFAULT_PORT = 30080;

  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:dns:///|https?://)?([A-Za-z0-9][A-Za-z0-9.-]*|\\[[0-9a-fA-F:.]+])(?::(\\d{1,5}))?/?");

  /** An address from the command line, which asks for TLS with {@code https://}. */
  public static AdminEndpoint parse(String address) {
    return parse(address, address.startsWith("https://"));
  }

  /** The start of a page's URL, such as {@code http://localhost:30080}. */
  public static AdminEndpoint ofLink(String origin) {
    return parse(origin.matches("http://.*(?<!:\\d{1,5})") ? origin + ":80" : origin);
  }

  /** The endpoint that pyflyte would use. */
  static AdminEndpoint of(ClientConfig config) {
    boolean tls = !config.get(ClientSetting.INSECURE).orElse("").matches("(?i)true|yes|on|1");
    return config
        .get(ClientSetting.URL)
        .map(address -> parse(address, tls))
        .orElseGet(() -> new AdminEndpoint("localhost", DEFAULT_PORT, false));
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }

  private static AdminEndpoint parse(String address, boolean tls) {
    Matcher parts = ADDRESS.matcher(address);
    if (parts.matches()) {
      int usualPort = tls ? 443 : DEFAULT_PORT;
      int port = parts.group(2) == null ? usualPort : Integer.parseInt(parts.group(2));
      if (port >= 1 && port <= 65_535) {
        return new AdminEndpoint(parts.group(1), port, tls);
      }
    }
    throw new CommandException("The endpoint must be HOST:PORT, got '%s'".formatted(address));
  }
}
