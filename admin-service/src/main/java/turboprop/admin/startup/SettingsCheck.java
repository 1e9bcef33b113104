package turboprop.admin.startup;

import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import turboprop.admin.catalog.CatalogSettings;
import turboprop.admin.cloudevent.CloudEventSettings;
import turboprop.admin.dataproxy.DataProxySettings;
import turboprop.admin.http.Hosts;
import turboprop.admin.launch.LaunchConfig;
import turboprop.admin.notification.NotificationSettings;
import turboprop.admin.overload.OverloadSettings;
import turboprop.admin.project.ProjectSettings;
import turboprop.admin.retention.RetentionSettings;
import turboprop.admin.schedule.ScheduleSettings;
import turboprop.admin.signin.SecuritySettings;
import turboprop.runtime.config.Configuration;

/** Stops the start if one of admin's own sections has a key that nothing reads. */
@Startup
@Singleton
final class SettingsCheck {
  SettingsCheck(Configuration configuration) {
    ProjectSettings.read(configuration);
    CatalogSettings.read(configuration);
    DataProxySettings.read(configuration);
    Hosts.read(configuration);
    SecuritySettings.read(configuration);
    ScheduleSettings.read(configuration);
    RetentionSettings.read(configuration);
    OverloadSettings.read(configuration);
    LaunchConfig.read(configuration);
    NotificationSettings.read(configuration);
    CloudEventSettings.read(configuration);
    configuration.rejectUnknownKeysIn(
        "admin", "admission", "auth", "notifications", "overload", "pools", "retention");
  }
}
