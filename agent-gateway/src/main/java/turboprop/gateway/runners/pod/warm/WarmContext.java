package turboprop.gateway.runners.pod.warm;

import io.vertx.core.Vertx;
import java.time.InstantSource;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.pod.warm.rules.WarmSettings;
import turboprop.gateway.runners.pod.warm.worker.WorkerProgram;

/** What all pools, workers and warm attempts share. */
public record WarmContext(
    WarmSettings settings,
    WorkerCluster cluster,
    WorkerProgram program,
    RunnerLoop loop,
    Vertx vertx,
    TaskFiles files,
    InstantSource clock) {}
