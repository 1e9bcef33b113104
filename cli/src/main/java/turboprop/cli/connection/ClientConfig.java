package turboprop.cli.connection;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.cli.CommandException;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** The settings that pyflyte would use: from its environment variables, or else from its file. */
record ClientConfig(Map<String, String> environment, Map<ClientSetting, String> stored) {
  /** A setting's section in flytekit's INI format (also part of its variable), and its YAML key. */
  enum ClientSetting {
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

    ClientSetting(String section, String yamlKey) {
      this.section = section;
      this.yamlKey = yamlKey;
    }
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

  /** A setting that is a list is returned with commas between its items. */
  Optional<String> get(ClientSetting setting) {
    return variable("FLYTE_" + setting.section.toUpperCase(Locale.ROOT) + "_" + setting.name())
        .or(() -> Optional.ofNullable(stored.get(setting)).filter(value -> !value.isEmpty()));
  }

  Optional<String> variable(String name) {
    return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
  }

  private static Map<ClientSetting, String> load(Path file) {
    try {
      return file.toString().matches(".*\\.ya?ml") ? yaml(file) : ini(Files.readAllLines(file));
    } catch (IOException e) {
      throw new CommandException("Cannot read %s: %s".formatted(file, e));
    }
  }

  private static Map<ClientSetting, String> yaml(Path file) {
    Section admin = Configuration.load(List.of(file)).section("admin");
    return Maps.toMap(
        List.of(ClientSetting.values()),
        setting ->
            setting == ClientSetting.SCOPES
                ? String.join(",", admin.strings(setting.yamlKey))
                : admin.string(setting.yamlKey, ""));
  }

  private static Map<ClientSetting, String> ini(List<String> lines) {
    Map<ClientSetting, String> values = new HashMap<>();
    for (ClientSetting setting : ClientSetting.values()) {
      lines.stream()
          .map(String::strip)
          .dropWhile(line -> !line.equals("[" + setting.section + "]"))
          .skip(1)
          .takeWhile(line -> !line.startsWith("["))
          .map(line -> line.split("\\s*[=:]\\s*", 2))
          .filter(pair -> pair.length == 2 && pair[0].equalsIgnoreCase(setting.name()))
          .forEach(pair -> values.put(setting, pair[1]));
    }
    return values;
  }
}
