package turboprop.runtime.config;

import io.quarkus.runtime.configuration.ConfigurationException;

/**
 * A wrong setting, said in one line. When one stops a start, Quarkus prints that line and no stack
 * trace, provided that it is the root cause: so it never has a cause of its own.
 */
public final class ConfigException extends ConfigurationException {
  private static final long serialVersionUID = 1L;

  private final String key;

  /**
   * @param source the file, system property or environment variable that holds the setting
   */
  public ConfigException(String source, String key, String cause) {
    super(oneLine(source + ": " + key + ": " + cause));
    this.key = key;
  }

  public ConfigException(String source, String cause) {
    super(oneLine(source + ": " + cause));
    this.key = "";
  }

  /** Empty if the fault lies with a whole file. */
  String key() {
    return key;
  }

  private static String oneLine(String message) {
    return message.replaceAll("\\s*\\R\\s*", " ");
  }

  /** No trace, since the messaging layer logs whatever a bean throws while channels are wired. */
  @Override
  public synchronized Throwable fillInStackTrace() {
    return this;
  }
}
