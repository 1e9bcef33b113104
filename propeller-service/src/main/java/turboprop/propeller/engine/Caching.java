package turboprop.propeller.engine;

import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.CatalogMetadata;
import flyteidl.core.NodeExecution;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecutionIdentifier;
import turboprop.state.v1.RunStage;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.Transition;
import turboprop.workflow.cache.CacheKey;

/** Asks admin's cache before a run's first attempt, and fills it after the run has succeeded. */
final class Caching {
  private Caching() {}

  static void lookUp(Run run, CatalogMetadata key, Turn turn) {
    run.record.setCatalogKey(key);
    if (turn.settings().getOverwriteCache()) {
      run.record.setCacheStatus(CatalogCacheStatus.CACHE_SKIPPED);
      Lifecycle.proceed(run, turn);
      return;
    }
    boolean serialize = run.step.serializes() && !liesInLeaseHolder(run, key);
    run.record.setStage(serialize ? RunStage.AWAITING_LEASE : RunStage.AWAITING_CACHE);
    turn.save(run);
    if (serialize) {
      // This wait can be long, so clients get to see it.
      Reports.phase(run, NodeExecution.Phase.QUEUED, turn);
    }
    turn.report(
        Transition.newBuilder()
            .setCacheLookupRequested(
                CacheLookupRequested.newBuilder()
                    .setRequester(run.attemptId())
                    .setKey(CacheKey.from(key).digest())
                    .setSerialize(serialize)));
  }

  static void onAnswer(CacheAnswered answer, Turn turn) {
    Run run = turn.execution().at(answer.getRequester()).filter(Caching::awaitsAnswer).orElse(null);
    if (run == null || Stopping.advance(run, turn)) {
      return;
    }
    if (answer.hasHit()) {
      run.record
          .setCacheStatus(CatalogCacheStatus.CACHE_HIT)
          .setCatalogKey(answer.getHit().getCatalogKey())
          .setOutputs(answer.getHit().getOutputs());
      Lifecycle.end(run, NodeExecution.Phase.SUCCEEDED, turn);
    } else {
      run.record.setCacheStatus(CatalogCacheStatus.CACHE_MISS);
      Lifecycle.proceed(run, turn);
    }
  }

  /** Goes out before the run's last transition, which is what releases its lease. */
  static void write(Run run, Turn turn) {
    if (!run.record.hasCatalogKey()) {
      return;
    }
    CatalogMetadata key = run.record.getCatalogKey();
    TaskExecutionIdentifier.Builder source =
        TaskExecutionIdentifier.newBuilder()
            .setTaskId(run.step.callee().getId())
            .setNodeExecutionId(
                NodeExecutionIdentifier.newBuilder()
                    .setNodeId(run.record.getNodeId())
                    .setExecutionId(turn.execution().accepted.getInfo().getRef().getId()))
            .setRetryAttempt(run.isElement() ? 0 : run.record.getAttemptNumber());
    turn.report(
        Transition.newBuilder()
            .setCacheWriteRequested(
                CacheWriteRequested.newBuilder()
                    .setRequester(run.attemptId())
                    .setKey(CacheKey.from(key).digest())
                    .setOutputs(run.record.getOutputs())
                    .setCatalogKey(key.toBuilder().setSourceTaskExecution(source))
                    .setOverwrite(turn.settings().getOverwriteCache())));
    run.record.setCacheStatus(CatalogCacheStatus.CACHE_POPULATED);
  }

  /** The lease of a run around this one is released only after this one has ended. */
  private static boolean liesInLeaseHolder(Run run, CatalogMetadata key) {
    for (Run outer = run.parent(); !outer.isRoot(); outer = outer.parent()) {
      if (outer.step.serializes() && outer.record.getCatalogKey().equals(key)) {
        return true;
      }
    }
    return false;
  }

  private static boolean awaitsAnswer(Run run) {
    return run.stage() == RunStage.AWAITING_CACHE || run.stage() == RunStage.AWAITING_LEASE;
  }
}
