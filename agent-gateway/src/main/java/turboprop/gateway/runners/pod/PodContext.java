package turboprop.gateway.runners.pod;

import java.time.InstantSource;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.pod.log.KubeletLogs;

/** What all runs share. */
record PodContext(
    PodSettings settings,
    RunnerLoop loop,
    ApiServer api,
    ClusterCache cache,
    NodeCache nodes,
    PodWarnings warnings,
    RunnerLoop logLoop,
    KubeletLogs logs,
    PodPreparer preparer,
    PodCapacity capacity,
    QuotaQueues quotas,
    TaskFiles files,
    InstantSource clock) {}
