package turboprop.runtime.config;

import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;

@Singleton
class ConfigBeans {
  @Produces
  @Singleton
  Configuration configuration() {
    return Configuration.ofThisProcess();
  }

  @Produces
  @Singleton
  PlatformSettings platformSettings(Configuration configuration) {
    return PlatformSettings.read(configuration);
  }
}
