package turboprop.runtime.config;

import io.quarkus.runtime.configuration.ConfigurationException;

/**
 * A wrong setting, described in one line. It never has a cause, because Quarkus prints a failed
 * start as one line, without a stack trace, only if this is the root cause.
 */
public final class ConfigException extends ConfigurationException {
  private final String key;

  /** The {@code source} is the file, system property or variable that holds the setting. */
  public ConfigException(String source, String key, String cause) {
    super(oneLine(source + ": " + key + ": " + cause));
    this.key = key;
  }

  public ConfigException(String source, String cause) {
    super(oneLine(source + ": " + cause));
    this.key = "";
  }

  /** Empty if the error is about a whole file. */
  String key() {
    return key;
  }

  private static String oneLine(String message) {
    return message.replaceAll("\\s*\\R\\s*", " ");
  }

  /** Has no stack trace, which SmallRye would log if a bean throws this during channel set-up. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
