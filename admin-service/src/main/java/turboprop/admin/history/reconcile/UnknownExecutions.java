package turboprop.admin.history.reconcile;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jboss.logging.Logger;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.launch.launcher.ExecutionUids;
import turboprop.admin.launch.placement.Topology;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AbortRequested;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;

/**
 * Aborts running executions that admin's database has lost, since nobody could see or terminate
 * them. The child of a launch plan node gets time first: a status check makes its parent ask for it
 * again, which restores its row. After a restart, the child's next transition starts that time
 * again.
 */
@Startup
@Singleton
public class UnknownExecutions {
  static final Duration RELAUNCH_TIMEOUT = Duration.ofMinutes(1);

  private static final Logger LOG = Logger.getLogger(UnknownExecutions.class);
  private static final int MAX_AWAITED = 10_000;
  private static final String CAUSE = "StateLost: admin's database has no record of this execution";

  private record Child(Transition transition, Instant deadline) {}

  private final AdminOutbox outbox;
  private final Topology topology;
  private final StatusChecks checks;
  private final Counter aborted;
  private final Map<String, Child> awaited = new ConcurrentHashMap<>();

  UnknownExecutions(
      AdminOutbox outbox,
      Topology topology,
      StatusChecks checks,
      MeterRegistry metrics,
      BackgroundJobs jobs) {
    this.outbox = outbox;
    this.topology = topology;
    this.checks = checks;
    this.aborted = metrics.counter("turboprop.admin.transitions.unknown");
    jobs.every(Duration.ofSeconds(5), "abort unknown children", () -> abortOverdue(Instant.now()));
  }

  /** Call with the latest transition of an unfinished execution that has no row. */
  public void onTransition(Transaction transaction, Transition latest) {
    ExecutionRef execution = latest.getExecution().getRef();
    if (!topology.clusters().contains(execution.getCluster())) {
      return;
    }
    transaction.afterCommit(checks::noteLoss);
    if (ExecutionUids.isOfNodesChild(execution.getUid()) && awaited.size() < MAX_AWAITED) {
      awaited.merge(
          execution.getUid(),
          new Child(latest, Instant.now().plus(RELAUNCH_TIMEOUT)),
          (first, next) -> new Child(next.transition(), first.deadline()));
    } else {
      abort(transaction, latest);
    }
  }

  Uni<Void> abortOverdue(Instant now) {
    List<String> overdue =
        awaited.entrySet().stream()
            .filter(child -> !child.getValue().deadline().isAfter(now))
            .map(Map.Entry::getKey)
            .toList();
    if (overdue.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return outbox
        .transact(transaction -> abortUnlessRelaunched(transaction, overdue))
        .invoke(() -> overdue.forEach(awaited::remove));
  }

  private Uni<Void> abortUnlessRelaunched(Transaction transaction, List<String> uids) {
    return Statements.rows(transaction.sql(), ExecutionProgressSql.UNKNOWN_UIDS, uids)
        .map(
            rows ->
                rows.stream().map(row -> awaited.get(row.getString(0))).filter(Objects::nonNull))
        .invoke(lost -> lost.forEach(child -> abort(transaction, child.transition())))
        .replaceWithVoid();
  }

  private void abort(Transaction transaction, Transition latest) {
    ExecutionRef execution = latest.getExecution().getRef();
    AbortRequested.Builder abort =
        AbortRequested.newBuilder()
            .setCause(CAUSE)
            .setInfo(latest.getExecution())
            .setNextSequence(latest.getSequence() + 1);
    transaction.announce(
        ExecutionEvent.newBuilder().setExecution(execution).setAbortRequested(abort));
    transaction.afterCommit(() -> report(execution));
  }

  private void report(ExecutionRef execution) {
    aborted.increment();
    ExecutionLog.about(
        execution,
        () ->
            LOG.warnf(
                "Aborting %s on cluster %s, since admin's database has no record of it",
                Records.key(execution.getId()), execution.getCluster()));
  }
}
