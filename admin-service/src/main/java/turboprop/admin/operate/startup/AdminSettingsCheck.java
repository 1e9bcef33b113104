package turboprop.admin.operate.startup;

import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.ApiHosts;
import turboprop.admin.catalog.project.ProjectSettings;
import turboprop.admin.catalog.registry.CatalogSettings;
import turboprop.admin.edge.signin.SecuritySettings;
import turboprop.admin.history.cache.CacheSettings;
import turboprop.admin.history.cloudevent.CloudEventSettings;
import turboprop.admin.history.notification.NotificationSettings;
import turboprop.admin.launch.launcher.LaunchConfig;
import turboprop.admin.launch.overload.OverloadSettings;
import turboprop.admin.launch.schedule.ScheduleSettings;
import turboprop.admin.operate.retention.RetentionSettings;
import turboprop.admin.read.data.DataProxySettings;
import turboprop.runtime.config.Configuration;

/** Stops the start if one of admin's own sections has a key that nothing reads. */
@Startup
@Singleton
public final class AdminSettingsCheck {
  AdminSettingsCheck(Configuration configuration) {
    readAll(configuration);
    configuration.rejectUnknownKeysIn(
        "admin", "admission", "auth", "notifications", "overload", "pools", "retention");
  }

  /** Reads all of admin's settings, and throws for the first wrong value. */
  public static void readAll(Configuration configuration) {
    ProjectSettings.read(configuration);
    CatalogSettings.read(configuration);
    DataProxySettings.read(configuration);
    ApiHosts.read(configuration);
    SecuritySettings.read(configuration);
    ScheduleSettings.read(configuration);
    CacheSettings.read(configuration);
    RetentionSettings.read(configuration);
    OverloadSettings.read(configuration);
    LaunchConfig.read(configuration);
    NotificationSettings.read(configuration);
    CloudEventSettings.read(configuration);
  }
}
