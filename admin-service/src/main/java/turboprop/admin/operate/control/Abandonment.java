package turboprop.admin.operate.control;

import flyteidl.core.ExecutionError;
import flyteidl.core.WorkflowExecution;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.history.recording.TransitionRecorder;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.launcher.ExecutionTerminator;
import turboprop.admin.store.ExecutionFamilySql;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.LaunchedExecution;
import turboprop.v1.ExecutionChanged;

/**
 * Ends the executions of abandoned clusters, and leaves an abort for each in the cluster's topic in
 * case the cluster comes back. It also runs regularly, to catch a launch that raced with the
 * operator's order, and to finish after a crash.
 */
@Startup
@Singleton
class Abandonment {
  private static final Duration INTERVAL = Duration.ofSeconds(5);

  private final AdminOutbox outbox;
  private final Clusters clusters;
  private final TransitionRecorder recorder;
  private final ExecutionTerminator terminator;

  Abandonment(
      AdminOutbox outbox,
      TransitionRecorder recorder,
      ExecutionTerminator terminator,
      Clusters clusters,
      BackgroundJobs jobs) {
    this.outbox = outbox;
    this.recorder = recorder;
    this.terminator = terminator;
    this.clusters = clusters;
    jobs.every(
        INTERVAL, "end the executions of abandoned clusters", () -> endAll().replaceWithVoid());
  }

  /** Yields the number of executions that it has ended. */
  Uni<Long> endAll() {
    return Multi.createBy()
        .repeating()
        .uni(() -> outbox.transact(this::endSome))
        .until(ended -> ended == 0)
        .collect()
        .with(Collectors.summingLong(Integer::longValue));
  }

  private Uni<Integer> endSome(Transaction transaction) {
    return clusters
        .abandoned(transaction.sql())
        .chain(
            abandoned ->
                abandoned.isEmpty() ? Uni.createFrom().item(0) : endSome(transaction, abandoned));
  }

  private Uni<Integer> endSome(Transaction transaction, List<String> abandoned) {
    return lock(transaction, ExecutionProgressSql.UNFINISHED_ON_CLUSTERS, abandoned)
        .call(rows -> Statements.inOrder(rows, row -> end(transaction, row)))
        .call(rows -> abortChildren(transaction, rows, abandoned))
        .map(List::size);
  }

  private Uni<Void> end(Transaction transaction, ExecutionRow row) {
    LaunchedExecution launched = row.launched();
    String cause = "Cluster " + launched.cluster() + " was abandoned";
    launched.abortRequest(cause, Optional.empty(), Instant.now()).forEach(transaction::announce);
    return recorder.end(transaction, launched.ref().getUid(), outcome(row, cause));
  }

  private static ExecutionChanged outcome(ExecutionRow row, String cause) {
    ExecutionChanged.Builder outcome = ExecutionChanged.newBuilder().setInDoubt(true);
    if (row.abortCause().isPresent()) {
      return outcome
          .setPhase(WorkflowExecution.Phase.ABORTED)
          .setReason(row.abortCause().get())
          .build();
    }
    return outcome
        .setPhase(WorkflowExecution.Phase.FAILED)
        .setError(
            ExecutionError.newBuilder()
                .setKind(ExecutionError.ErrorKind.SYSTEM)
                .setCode("ClusterAbandoned")
                .setMessage(cause + ". Recover the execution to go on from where it was"))
        .build();
  }

  /** Aborts children on other clusters, since their parents' propeller no longer can. */
  private Uni<Void> abortChildren(
      Transaction transaction, List<ExecutionRow> parents, List<String> abandoned) {
    List<Long> ids = parents.stream().map(ExecutionRow::id).toList();
    String cause = "The cluster of its parent was abandoned";
    return lock(transaction, ExecutionFamilySql.CHILDREN_ELSEWHERE, ids, abandoned)
        .chain(children -> terminator.abortAll(transaction, children, cause));
  }

  private static Uni<List<ExecutionRow>> lock(
      Transaction transaction, String query, Object... values) {
    return Statements.list(transaction.sql(), query, row -> row.getLong(0), values)
        .chain(ids -> ExecutionTable.lockUnfinished(transaction.sql(), ids));
  }
}
