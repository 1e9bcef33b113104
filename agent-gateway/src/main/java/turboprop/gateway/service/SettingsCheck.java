package turboprop.gateway.service;

import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import turboprop.gateway.agent.AgentSettings;
import turboprop.gateway.routing.RoutingSettings;
import turboprop.runtime.config.Configuration;

/** Stops the start if one of the gateway's own sections has a key that nothing reads. */
@Startup
@Singleton
final class SettingsCheck {
  SettingsCheck(Configuration configuration) {
    GatewaySettings.read(configuration);
    RoutingSettings.read(configuration);
    AgentSettings.read(configuration);
    configuration.rejectUnknownKeysIn("gateway", "process", "pods", "agents");
  }
}
