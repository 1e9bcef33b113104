package turboprop.gateway.wiring;

import java.util.Locale;
import turboprop.gateway.core.runner.Runner;
import turboprop.runtime.config.Configuration;

/** Where tasks with a container of their own run. */
public enum Compute {
  PROCESSES(Runner.PROCESS),
  PODS(Runner.POD);

  private final String runner;

  Compute(String runner) {
    this.runner = runner;
  }

  public static Compute read(Configuration configuration) {
    return configuration.section("turboprop").value("compute", Compute::parse).orElse(PROCESSES);
  }

  public String runner() {
    return runner;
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
