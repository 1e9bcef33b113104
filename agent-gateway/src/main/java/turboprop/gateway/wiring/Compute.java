package turboprop.gateway.wiring;

import java.util.Locale;
import turboprop.runtime.config.Configuration;

/** Where tasks with a container of their own run. */
public enum Compute {
  PROCESSES,
  PODS;

  public static Compute read(Configuration configuration) {
    return configuration.section("turboprop").value("compute", Compute::parse).orElse(PROCESSES);
  }

  private static Compute parse(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "processes" -> PROCESSES;
      case "pods" -> PODS;
      default ->
          throw new IllegalArgumentException("must be processes or pods, got '" + text + "'");
    };
  }
}
