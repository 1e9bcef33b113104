package turboprop.sandbox.client;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.sandbox.Refusal;

/** Where admin listens. */
public record Endpoint(String host, int port, boolean tls) {
  /** Where pyflyte looks when it has no configuration. */
  public static final int DEFAULT_PORT = 30080;

  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?:dns:///|https?://)?([A-Za-z0-9][A-Za-z0-9.-]*|\\[[0-9a-fA-F:.]+])(?::(\\d{1,5}))?/?");

  /** An address from the command line, which asks for TLS with {@code https://}. */
  static Endpoint parse(String address) {
    return parse(address, address.startsWith("https://"));
  }

  /** The endpoint that pyflyte would use. */
  static Endpoint ofFlyteClient(Map<String, String> environment, Path workingFolder, Path home) {
    Optional<Path> file =
        Stream.concat(
                Stream.ofNullable(environment.get("FLYTECTL_CONFIG")).map(workingFolder::resolve),
                Stream.of(
                    workingFolder.resolve("flytekit.config"),
                    home.resolve(".flyte/config"),
                    home.resolve(".flyte/config.yaml")))
            .filter(Files::isRegularFile)
            .findFirst();
    Map<String, String> stored = file.map(Endpoint::platformSettings).orElse(Map.of());
    String address = environment.getOrDefault("FLYTE_PLATFORM_URL", stored.getOrDefault("url", ""));
    String insecure =
        environment.getOrDefault("FLYTE_PLATFORM_INSECURE", stored.getOrDefault("insecure", ""));
    return address.isEmpty()
        ? new Endpoint("localhost", DEFAULT_PORT, false)
        : parse(address, !insecure.matches("(?i)true|yes|on|1"));
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }

  private static Endpoint parse(String address, boolean tls) {
    Matcher parts = ADDRESS.matcher(address);
    if (parts.matches()) {
      int usualPort = tls ? 443 : DEFAULT_PORT;
      int port = parts.group(2) == null ? usualPort : Integer.parseInt(parts.group(2));
      if (port >= 1 && port <= 65_535) {
        return new Endpoint(parts.group(1), port, tls);
      }
    }
    throw new Refusal("The endpoint must be HOST:PORT, got '%s'".formatted(address));
  }

  /** The keys {@code url} and {@code insecure}, from either of flytekit's file formats. */
  private static Map<String, String> platformSettings(Path file) {
    if (file.toString().matches(".*\\.ya?ml")) {
      Section admin = Configuration.load(List.of(file)).section("admin");
      return Map.of("url", admin.string("endpoint", ""), "insecure", admin.string("insecure", ""));
    }
    try {
      return iniSection(Files.readAllLines(file), "[platform]");
    } catch (IOException e) {
      throw new Refusal("Cannot read %s (%s): use --endpoint".formatted(file, e));
    }
  }

  private static Map<String, String> iniSection(List<String> lines, String heading) {
    Map<String, String> values = new HashMap<>();
    lines.stream()
        .map(String::strip)
        .dropWhile(line -> !line.equals(heading))
        .skip(1)
        .takeWhile(line -> !line.startsWith("["))
        .map(line -> line.split("\\s*[=:]\\s*", 2))
        .filter(pair -> pair.length == 2)
        .forEach(pair -> values.put(pair[0].toLowerCase(Locale.ROOT), pair[1]));
    return values;
  }
}
