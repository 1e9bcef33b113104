package turboprop.gateway.runners.pod;

import java.time.InstantSource;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.TaskFiles;

/** What all runs share. */
record PodContext(
    PodSettings settings,
    RunnerLoop loop,
    ApiServer api,
    ClusterCache cache,
    PodPreparer preparer,
    PodCapacity capacity,
    QuotaQueues quotas,
    TaskFiles files,
    InstantSource clock) {}
