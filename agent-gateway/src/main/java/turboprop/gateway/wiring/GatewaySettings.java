package turboprop.gateway.wiring;

import java.time.Duration;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.runners.pod.PodSettings;
import turboprop.gateway.runners.process.ProcessSettings;
import turboprop.runtime.config.Configuration;

/**
 * How the gateway runs tasks, agents aside. A final status waits at most {@code stopTimeout} for
 * its runner to confirm a stop.
 */
public record GatewaySettings(
    Duration stopTimeout,
    Compute compute,
    ProcessSettings process,
    PodSettings pods,
    TaskEnvironment environment) {

  public static GatewaySettings read(Configuration configuration) {
    TaskEnvironment environment = TaskEnvironment.read(configuration);
    return new GatewaySettings(
        configuration
            .section("turboprop.gateway")
            .positiveDuration("stopTimeout", Duration.ofMinutes(1)),
        Compute.read(configuration),
        ProcessSettings.read(configuration),
        PodSettings.read(configuration, environment, System.getenv()),
        environment);
  }
}
