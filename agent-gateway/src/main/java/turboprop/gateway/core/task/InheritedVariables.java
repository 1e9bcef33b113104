package turboprop.gateway.core.task;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Which of the gateway's variables the programs that it starts may see. */
public final class InheritedVariables {
  /** The gateway's own settings, which hold its passwords. */
  private static final List<String> PRIVATE_PREFIXES =
      List.of("TURBOPROP_", "TURBOPROP.", "QUARKUS_", "MP_MESSAGING_", "KAFKA_SASL_", "KAFKA_SSL_");

  private static final List<String> PRIVATE_JAVA_OPTIONS = List.of("-Dturboprop.", "-Dquarkus.");

  private InheritedVariables() {}

  /** The caller may change the result. */
  public static Map<String, String> of(Map<String, String> gatewayEnvironment) {
    Map<String, String> inherited = new HashMap<>(gatewayEnvironment);
    inherited.entrySet().removeIf(variable -> isPrivate(variable.getKey(), variable.getValue()));
    // So that the log of a program that crashes has its last lines.
    inherited.putIfAbsent("PYTHONUNBUFFERED", "1");
    return inherited;
  }

  private static boolean isPrivate(String name, String value) {
    return PRIVATE_PREFIXES.stream().anyMatch(name.toUpperCase(Locale.ROOT)::startsWith)
        || PRIVATE_JAVA_OPTIONS.stream().anyMatch(value::contains);
  }
}
