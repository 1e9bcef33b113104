package turboprop.propeller.engine;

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
        Transition.newBuilder().setCacheLookupRequested(lookup(run, turn).setSerialize(serialize)));
  }

  /** A run that is stopping wants no lease, and asks for a hit by itself. */
  static void askAgain(Run run, Turn turn) {
    if (!run.isStopping()) {
      boolean serialize = run.stage() == RunStage.AWAITING_LEASE;
      turn.report(
          Transition.newBuilder()
              .setCacheLookupRequested(lookup(run, turn).setSerialize(serialize)));
    }
  }

  static void onAnswer(CacheAnswered answer, Turn turn) {
    Run run = turn.execution().at(answer.getRequester()).filter(Caching::awaitsAnswer).orElse(null);
    if (run == null) {
      return;
    }
    if (answer.hasHit() && OutputCheck.rulesOut(answer.getHit().getOutputs(), run)) {
      run.record.setReplacesCacheEntry(true);
    } else if (answer.hasHit()) {
      run.record
          .setCacheStatus(CatalogCacheStatus.CACHE_HIT)
          .setCatalogKey(answer.getHit().getCatalogKey())
          .setOutputs(answer.getHit().getOutputs());
      Lifecycle.end(run, NodeExecution.Phase.SUCCEEDED, turn);
      return;
    }
    run.record.setCacheStatus(CatalogCacheStatus.CACHE_MISS);
    if (!Stopping.advance(run, turn)) {
      Lifecycle.proceed(run, turn);
    }
  }

  /**
   * A hit may be on its way to a run whose time is up. A look-up without a lease is answered at
   * once.
   */
  static Handler.Progress progress(Run run, Turn turn) {
    if (!awaitsAnswer(run) || run.record.getCacheStatus() == CatalogCacheStatus.CACHE_MISS) {
      return Handler.Progress.CUT_SHORT;
    }
    if (Waits.isTimeToAsk(run, Waits.FOR_AN_ANSWER, turn)) {
      turn.report(Transition.newBuilder().setCacheLookupRequested(lookup(run, turn)));
    }
    return Handler.Progress.UNKNOWN;
  }

  /** The loser of a race keeps the status of its look-up. */
  static void onWritten(CacheWritten answer, Turn turn) {
    Closing.answered(answer.getRequester(), turn)
        .filter(run -> run.attempt().getClosing().getAwaitsCacheWrite())
        .ifPresent(
            run -> {
              run.attempt().getClosingBuilder().setAwaitsCacheWrite(false);
              if (answer.getWon()) {
                run.record.setCacheStatus(CatalogCacheStatus.CACHE_POPULATED);
              }
            });
  }

  /** Goes out before the run's last transition, which is what releases its lease. */
  static CacheWriteRequested.Builder write(Run run, Turn turn) {
    CatalogMetadata key = run.record.getCatalogKey();
    TaskExecutionIdentifier.Builder source =
        TaskExecutionIdentifier.newBuilder()
            .setTaskId(run.step.callee().getId())
            .setNodeExecutionId(
                NodeExecutionIdentifier.newBuilder()
                    .setNodeId(run.record.getNodeId())
                    .setExecutionId(turn.execution().accepted.getInfo().getRef().getId()))
            .setRetryAttempt(run.isElement() ? 0 : run.record.getAttemptNumber());
    CacheLookupRequested.Builder own = lookup(run, turn);
    return CacheWriteRequested.newBuilder()
        .setRequester(run.attemptId())
        .setKey(own.getKey())
        .setFormerKey(own.getFormerKey())
        .setOutputs(run.record.getOutputs())
        .setCatalogKey(key.toBuilder().setSourceTaskExecution(source))
        .setOverwrite(turn.settings().getOverwriteCache() || run.record.getReplacesCacheEntry())
        .setWantsAnswer(true);
  }

  /** The results of another project's task are kept apart from those that it computed itself. */
  private static CacheLookupRequested.Builder lookup(Run run, Turn turn) {
    CacheLookupRequested.Builder lookup =
        CacheLookupRequested.newBuilder().setRequester(run.attemptId());
    CacheKey key = CacheKey.from(run.record.getCatalogKey());
    String formerKey = run.record.getFormerCacheKey();
    String owner = key.dataset().getProject();
    Reach reach = Reach.of(turn.execution().accepted);
    if (reach.mayWrite(owner)) {
      return lookup.setKey(key.digest()).setFormerKey(formerKey);
    }
    if (reach.mayView(owner) || isRegistered(run)) {
      lookup.addReadOnlyKeys(key.digest());
      if (!formerKey.isEmpty()) {
        lookup.addReadOnlyKeys(formerKey);
      }
    }
    return lookup.setKey(key.keptBy(reach.home()).digest());
  }

  /** Then admin has checked what it refers to. A dynamic graph can name anything. */
  private static boolean isRegistered(Run run) {
    for (Run outer = run.parent(); !outer.isRoot(); outer = outer.parent()) {
      if (outer.work() == RunWork.DYNAMIC) {
        return false;
      }
    }
    return true;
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

  static boolean awaitsAnswer(Run run) {
    return run.stage() == RunStage.AWAITING_CACHE || run.stage() == RunStage.AWAITING_LEASE;
  }
}
