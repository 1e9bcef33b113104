package turboprop.admin.base.signing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * One of the secrets that Flyte's admin finds by name. It is read at start-up and not with the
 * settings, so that those can be checked on a machine that lacks it.
 *
 * @param variable beats the file
 * @param isRenamed the settings have given it another name than the usual one
 */
public record KeyFile(Section section, String key, String variable, Path file, boolean isRenamed) {

  /** The secret that {@code key} of the section names. */
  public static KeyFile of(
      Configuration configuration, Section section, String key, String usualName) {
    Section secrets = configuration.section("secrets");
    String name = section.nonEmptyString(key).orElse(usualName);
    return new KeyFile(
        section,
        key,
        secrets.nonEmptyString("env-prefix").orElse("FLYTE_SECRET_") + name,
        Path.of(secrets.nonEmptyString("secrets-prefix").orElse("/etc/secrets"), name),
        !name.equals(usualName));
  }

  /** Blocks. Only a secret with its usual name may be missing. */
  public Optional<String> read() {
    Optional<String> text = readIfPresent();
    if (text.isEmpty() && isRenamed) {
      throw invalid("is missing");
    }
    return text;
  }

  /** Blocks. */
  public Optional<String> readIfPresent() {
    return Optional.ofNullable(System.getenv(variable))
        .or(this::fileText)
        .map(String::strip)
        .filter(text -> !text.isEmpty());
  }

  /** The cause completes "the secret, which". It must not quote the secret. */
  public ConfigException invalid(String cause) {
    return section.invalid(
        key, "names the secret in %s or %s, which %s".formatted(variable, file, cause));
  }

  private Optional<String> fileText() {
    try {
      return Files.exists(file) ? Optional.of(Files.readString(file)) : Optional.empty();
    } catch (IOException e) {
      throw invalid("cannot be read as text (%s)".formatted(e.getClass().getSimpleName()));
    }
  }
}
