package turboprop.gateway.pod;

import java.time.InstantSource;
import turboprop.gateway.task.TaskFiles;

/** What all runs share. */
record Host(
    PodSettings settings,
    Loop loop,
    ApiServer api,
    Blueprints blueprints,
    Capacity capacity,
    QuotaLines quotas,
    TaskFiles files,
    InstantSource clock) {}
