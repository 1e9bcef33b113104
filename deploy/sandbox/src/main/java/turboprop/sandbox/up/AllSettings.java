package turboprop.sandbox.up;

import java.nio.file.Path;
import java.util.Optional;
import turboprop.admin.edge.signin.SecuritySettings;
import turboprop.admin.operate.startup.AdminSettingsCheck;
import turboprop.gateway.core.routing.RoutingSettings;
import turboprop.gateway.runners.agent.deployment.AgentSettings;
import turboprop.gateway.wiring.GatewaySettings;
import turboprop.propeller.shell.EngineSettings;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

/** The settings of all three services. A test fails if one is missing here. */
public final class AllSettings {
  private AllSettings() {}

  /** The certificate with which admin's port speaks TLS, if it does. */
  static Optional<Path> certificate(Configuration configuration) {
    return SecuritySettings.read(configuration).tls().map(SecuritySettings.Tls::certificate);
  }

  static boolean signsIn(Configuration configuration) {
    return SecuritySettings.read(configuration).issuer().isPresent();
  }

  /** Throws for the first wrong value, or for an unknown key of our own. */
  public static void check(Configuration configuration) {
    SandboxSettings.read(configuration);
    PlatformSettings.read(configuration);
    StoreProviders.read(configuration);
    AdminSettingsCheck.readAll(configuration);
    EngineSettings.read(configuration);
    GatewaySettings.read(configuration);
    RoutingSettings.read(configuration);
    AgentSettings.read(configuration);
    configuration.rejectUnknownKeys();
  }
}
