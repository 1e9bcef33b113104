package turboprop.admin.launch.launcher;

import turboprop.admin.launch.admission.AdmissionLimits;
import turboprop.admin.launch.placement.Topology;
import turboprop.admin.launch.settings.Budgets;
import turboprop.admin.launch.settings.ServerDefaults;
import turboprop.admin.launch.settings.SettingsResolver;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

/** All the configuration that says how, where and when executions run. */
public record LaunchConfig(
    ServerDefaults defaults, Budgets budgets, Topology topology, AdmissionLimits limits) {
  public static LaunchConfig read(Configuration configuration) {
    Topology topology =
        Topology.read(configuration, PlatformSettings.read(configuration).cluster());
    return new LaunchConfig(
        ServerDefaults.read(configuration),
        Budgets.read(configuration),
        topology,
        AdmissionLimits.read(configuration, topology));
  }

  public SettingsResolver resolver() {
    return new SettingsResolver(defaults, budgets, topology);
  }
}
