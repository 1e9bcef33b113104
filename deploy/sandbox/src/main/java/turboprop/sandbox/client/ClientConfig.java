package turboprop.sandbox.client;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.sandbox.Refusal;

/** The settings that pyflyte would use: its environment variables, and below them its file. */
final class ClientConfig {
  /** A setting's place in flytekit's INI format, which also names its variable, and in YAML. */
  enum Option {
    URL("platform", "endpoint"),
    INSECURE("platform", "insecure"),
    CA_CERT_FILE_PATH("platform", "caCertFilePath"),
    AUTH_MODE("credentials", "authType"),
    CLIENT_ID("credentials", "clientId"),
    CLIENT_SECRET("credentials", "clientSecret"),
    CLIENT_SECRET_LOCATION("credentials", "clientSecretLocation"),
    CLIENT_SECRET_ENV_VAR("credentials", "clientSecretEnvVar"),
    SCOPES("credentials", "scopes"),
    AUDIENCE("credentials", "audience");

    private final String section;
    private final String yamlKey;

    Option(String section, String yamlKey) {
      this.section = section;
      this.yamlKey = yamlKey;
    }
  }

  private final Map<String, String> environment;
  private final Map<Option, String> stored;

  private ClientConfig(Map<String, String> environment, Map<Option, String> stored) {
    this.environment = environment;
    this.stored = stored;
  }

  static ClientConfig ofThisProcess() {
    return find(System.getenv(), Path.of(""), Path.of(System.getProperty("user.home")));
  }

  static ClientConfig find(Map<String, String> environment, Path workingFolder, Path home) {
    Optional<Path> file =
        Stream.concat(
                Stream.ofNullable(environment.get("FLYTECTL_CONFIG")).map(workingFolder::resolve),
                Stream.of(
                    workingFolder.resolve("flytekit.config"),
                    home.resolve(".flyte/config"),
                    home.resolve(".flyte/config.yaml")))
            .filter(Files::isRegularFile)
            .findFirst();
    return new ClientConfig(environment, file.map(ClientConfig::load).orElse(Map.of()));
  }

  /** A list has commas between its items. */
  Optional<String> get(Option option) {
    return variable("FLYTE_" + option.section.toUpperCase(Locale.ROOT) + "_" + option.name())
        .or(() -> Optional.ofNullable(stored.get(option)).filter(value -> !value.isEmpty()));
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
  }

  private static Map<Option, String> load(Path file) {
    try {
      return file.toString().matches(".*\\.ya?ml") ? yaml(file) : ini(Files.readAllLines(file));
    } catch (IOException e) {
      throw new Refusal("Cannot read %s: %s".formatted(file, e));
    }
  }

  private static Map<Option, String> yaml(Path file) {
    Section admin = Configuration.load(List.of(file)).section("admin");
    Map<Option, String> values = new HashMap<>();
    for (Option option : Option.values()) {
      values.put(
          option,
          option == Option.SCOPES
              ? String.join(",", admin.strings(option.yamlKey))
              : admin.string(option.yamlKey, ""));
    }
    return values;
  }

  private static Map<Option, String> ini(List<String> lines) {
    Map<Option, String> values = new HashMap<>();
    for (Option option : Option.values()) {
      lines.stream()
          .map(String::strip)
          .dropWhile(line -> !line.equals("[" + option.section + "]"))
          .skip(1)
          .takeWhile(line -> !line.startsWith("["))
          .map(line -> line.split("\\s*[=:]\\s*", 2))
          .filter(pair -> pair.length == 2 && pair[0].equalsIgnoreCase(option.name()))
          .forEach(pair -> values.put(option, pair[1]));
    }
    return values;
  }
}
