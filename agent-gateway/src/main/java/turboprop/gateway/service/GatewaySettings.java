package turboprop.gateway.service;

import java.time.Duration;
import turboprop.gateway.process.ProcessSettings;
import turboprop.gateway.task.TaskEnvironment;
import turboprop.runtime.config.Configuration;

/**
 * How the gateway runs tasks, agents aside.
 *
 * @param stopTimeout how long a final status waits for its runner to confirm a stop
 */
public record GatewaySettings(
    Duration stopTimeout, ProcessSettings process, TaskEnvironment environment) {

  public static GatewaySettings read(Configuration configuration) {
    return new GatewaySettings(
        configuration
            .section("turboprop.gateway")
            .positiveDuration("stopTimeout", Duration.ofMinutes(1)),
        ProcessSettings.read(configuration),
        TaskEnvironment.read(configuration));
  }
}
