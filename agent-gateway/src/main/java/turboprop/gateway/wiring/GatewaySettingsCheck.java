package turboprop.gateway.wiring;

import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import turboprop.gateway.core.routing.RoutingSettings;
import turboprop.gateway.runners.agent.deployment.AgentSettings;
import turboprop.runtime.config.Configuration;

/** Stops the start if one of the gateway's own sections has a key that nothing reads. */
@Startup
@Singleton
final class GatewaySettingsCheck {
  GatewaySettingsCheck(Configuration configuration) {
    GatewaySettings.read(configuration);
    RoutingSettings.read(configuration);
    AgentSettings.read(configuration);
    configuration.rejectUnknownKeysIn("gateway", "process", "pods", "agents");
  }
}
