package turboprop.propeller.engine.run;

import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.CatalogMetadata;
import flyteidl.core.NodeExecution;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecutionIdentifier;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunWork;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.CacheWritten;
import turboprop.v1.Transition;
import turboprop.workflow.cache.CacheKey;

/** Asks admin's cache before a run's first attempt, and fills it after the run has succeeded. */
public final class Caching {
  private Caching() {}

  static void lookUp(NodeRun run, CatalogMetadata key, EngineContext ctx) {
    run.state.setCatalogKey(key);
    if (ctx.settings().getOverwriteCache()) {
      run.state.setCacheStatus(CatalogCacheStatus.CACHE_SKIPPED);
      RunLifecycle.proceed(run, ctx);
      return;
    }
    boolean serialize = run.step.serializes() && !liesInLeaseHolder(run, key);
    run.state.setStage(serialize ? RunStage.AWAITING_LEASE : RunStage.AWAITING_CACHE);
    ctx.save(run);
    if (serialize) {
      // This wait can be long, so clients get to see it.
      RunReports.phase(run, NodeExecution.Phase.QUEUED, ctx);
    }
    request(run, serialize, ctx);
  }

  /** Repeats the look-up. A stopping run needs no lease, and asks through {@link #progress}. */
  public static void askAgain(NodeRun run, EngineContext ctx) {
    if (!run.isStopping()) {
      request(run, run.stage() == RunStage.AWAITING_LEASE, ctx);
    }
  }

  public static void onAnswer(CacheAnswered answer, EngineContext ctx) {
    NodeRun run =
        ctx.execution().at(answer.getRequester()).filter(Caching::awaitsAnswer).orElse(null);
    if (run == null) {
      return;
    }
    if (answer.hasHit() && run.handler().rejectsCached(run, answer.getHit().getOutputs())) {
      run.state.setReplacesCacheEntry(true);
    } else if (answer.hasHit()) {
      run.state
          .setCacheStatus(CatalogCacheStatus.CACHE_HIT)
          .setCatalogKey(answer.getHit().getCatalogKey())
          .setOutputs(answer.getHit().getOutputs());
      RunLifecycle.end(run, NodeExecution.Phase.SUCCEEDED, ctx);
      return;
    }
    run.state.setCacheStatus(CatalogCacheStatus.CACHE_MISS);
    if (!Stopping.advance(run, ctx)) {
      RunLifecycle.proceed(run, ctx);
    }
  }

  /**
   * After a timeout, a cache hit may still be on its way. This asks again without a lease, which
   * admin answers at once.
   */
  static NodeHandler.Progress progress(NodeRun run, EngineContext ctx) {
    if (!awaitsAnswer(run) || run.state.getCacheStatus() == CatalogCacheStatus.CACHE_MISS) {
      return NodeHandler.Progress.CUT_SHORT;
    }
    if (RunTimer.isTimeToAsk(run, RunTimer.ANSWER_TIMEOUT, ctx)) {
      request(run, false, ctx);
    }
    return NodeHandler.Progress.UNKNOWN;
  }

  /** If another run filled the entry first, this run keeps the cache status of its look-up. */
  public static void onWritten(CacheWritten answer, EngineContext ctx) {
    NodeRun run = RunFinalizer.answered(answer.getRequester(), ctx);
    if (run != null && run.attempt().getClosing().getAwaitsCacheWrite()) {
      run.attempt().getClosingBuilder().setAwaitsCacheWrite(false);
      if (answer.getWon()) {
        run.state.setCacheStatus(CatalogCacheStatus.CACHE_POPULATED);
      }
    }
  }

  /** The request to fill the cache. It precedes the last transition, which frees the lease. */
  static CacheWriteRequested.Builder write(NodeRun run, EngineContext ctx) {
    CatalogMetadata key = run.state.getCatalogKey();
    TaskExecutionIdentifier.Builder source =
        TaskExecutionIdentifier.newBuilder()
            .setTaskId(run.step.callee().getId())
            .setNodeExecutionId(
                NodeExecutionIdentifier.newBuilder()
                    .setNodeId(run.state.getNodeId())
                    .setExecutionId(ctx.execution().ref().getId()))
            .setRetryAttempt(run.isElement() ? 0 : run.state.getAttemptNumber());
    CacheLookupRequested.Builder own = lookup(run, ctx);
    return CacheWriteRequested.newBuilder()
        .setRequester(run.attemptId())
        .setKey(own.getKey())
        .setFormerKey(own.getFormerKey())
        .setOutputs(run.state.getOutputs())
        .setCatalogKey(key.toBuilder().setSourceTaskExecution(source))
        .setOverwrite(ctx.settings().getOverwriteCache() || run.state.getReplacesCacheEntry())
        .setWantsAnswer(true);
  }

  private static void request(NodeRun run, boolean serialize, EngineContext ctx) {
    CacheLookupRequested.Builder lookup = lookup(run, ctx).setSerialize(serialize);
    ctx.report(Transition.newBuilder().setCacheLookupRequested(lookup));
  }

  /**
   * Results of another project's task are written under a key of the execution's own project, so
   * the other project never reads them.
   */
  private static CacheLookupRequested.Builder lookup(NodeRun run, EngineContext ctx) {
    CacheLookupRequested.Builder lookup =
        CacheLookupRequested.newBuilder().setRequester(run.attemptId());
    CacheKey key = CacheKey.from(run.state.getCatalogKey());
    String formerKey = run.state.getFormerCacheKey();
    String owner = key.dataset().getProject();
    LauncherAccess access = new LauncherAccess(ctx.execution().accepted);
    if (access.mayWrite(owner)) {
      return lookup.setKey(key.digest()).setFormerKey(formerKey);
    }
    if (access.mayView(owner) || isRegistered(run)) {
      lookup.addReadOnlyKeys(key.digest());
      if (!formerKey.isEmpty()) {
        lookup.addReadOnlyKeys(formerKey);
      }
    }
    return lookup.setKey(key.keptBy(access.home()).digest());
  }

  /**
   * Whether the run is outside every dynamic graph. Admin has checked what a registered workflow
   * refers to, but a dynamic graph can name any task.
   */
  private static boolean isRegistered(NodeRun run) {
    return run.outerRuns().noneMatch(outer -> outer.work() == RunWork.DYNAMIC);
  }

  /** Whether an outer run holds this key's lease. Waiting for that lease would deadlock. */
  private static boolean liesInLeaseHolder(NodeRun run, CatalogMetadata key) {
    return run.outerRuns()
        .anyMatch(outer -> outer.step.serializes() && outer.state.getCatalogKey().equals(key));
  }

  public static boolean awaitsAnswer(NodeRun run) {
    return run.stage() == RunStage.AWAITING_CACHE || run.stage() == RunStage.AWAITING_LEASE;
  }
}
