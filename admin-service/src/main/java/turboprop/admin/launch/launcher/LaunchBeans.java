package turboprop.admin.launch.launcher;

import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import turboprop.admin.catalog.attribute.AttributeCheck;
import turboprop.admin.catalog.attribute.ExecutionDefaults;
import turboprop.admin.launch.admission.AdmissionLimits;
import turboprop.admin.launch.placement.Topology;
import turboprop.admin.launch.settings.SettingsResolver;
import turboprop.runtime.config.Configuration;

@Singleton
class LaunchBeans {
  private final LaunchConfig config;

  LaunchBeans(Configuration configuration) {
    this.config = LaunchConfig.read(configuration);
  }

  @Produces
  @Singleton
  Topology topology() {
    return config.topology();
  }

  @Produces
  @Singleton
  AdmissionLimits limits() {
    return config.limits();
  }

  @Produces
  @Singleton
  SettingsResolver resolver() {
    return config.resolver();
  }

  @Produces
  @Singleton
  AttributeCheck attributeCheck(SettingsResolver resolver) {
    return resolver::check;
  }

  @Produces
  @Singleton
  ExecutionDefaults executionDefaults() {
    return config.defaults()::executionConfig;
  }
}
