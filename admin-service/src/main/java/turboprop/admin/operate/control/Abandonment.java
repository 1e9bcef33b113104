package turboprop.admin.operate.control;

import flyteidl.core.ExecutionError;
import flyteidl.core.WorkflowExecution;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.history.recording.TransitionRecorder;
import turboprop.admin.launch.launcher.ExecutionTerminator;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.LaunchedExecution;
import turboprop.v1.ExecutionChanged;

/**
 * Ends the executions of abandoned clusters, and leaves an abort for each in the cluster's topic in
 * case it comes back. It also runs regularly, for a launch that crossed the order and for an order
 * that a crash interrupted.
 */
@Singleton
class Abandonment {
  private static final Duration INTERVAL = Duration.ofSeconds(5);

  /** A prelude that is not recorded yet gets a minute to arrive. Kafka may have lost it. */
  private static final String STRANDED =
      """
      select id from admin.executions
      where not ended and cluster <> ''
        and (last_sequence >= own_sequence or admitted_at < now() - interval '1 minute')
        and cluster in (select cluster from admin.cluster_orders where standing = 'ABANDONED')
      limit 100
      """;

  private static final String CHILDREN_ELSEWHERE =
      """
      select id from admin.executions
      where not ended and parent_id = any($1) and reply_to is not null
        and cluster not in (select cluster from admin.cluster_orders where standing = 'ABANDONED')
      """;

  private final AdminOutbox outbox;
  private final TransitionRecorder recorder;
  private final ExecutionTerminator terminator;
  private final BackgroundJob sweeps =
      new BackgroundJob(
          "end the executions of abandoned clusters", () -> endAll().replaceWithVoid());

  Abandonment(AdminOutbox outbox, TransitionRecorder recorder, ExecutionTerminator terminator) {
    this.outbox = outbox;
    this.recorder = recorder;
    this.terminator = terminator;
  }

  void start(@Observes StartupEvent event, Vertx vertx) {
    sweeps.repeat(vertx, INTERVAL);
  }

  void stop(@Observes ShutdownEvent event) {
    sweeps.stop();
  }

  /** Answers how many it ended. */
  Uni<Long> endAll() {
    return Multi.createBy()
        .repeating()
        .uni(() -> outbox.transact(this::endSome))
        .until(ended -> ended == 0)
        .collect()
        .asList()
        .map(counts -> counts.stream().mapToLong(Integer::longValue).sum());
  }

  private Uni<Integer> endSome(Transaction transaction) {
    return lock(transaction, STRANDED, Tuple.tuple())
        .call(
            rows ->
                Multi.createFrom()
                    .iterable(rows)
                    .call(row -> end(transaction, row))
                    .collect()
                    .last())
        .call(
            rows -> rows.isEmpty() ? Uni.createFrom().voidItem() : abortChildren(transaction, rows))
        .map(List::size);
  }

  private Uni<Void> end(Transaction transaction, ExecutionRow row) {
    LaunchedExecution launched = row.launched();
    String cause = "Cluster " + launched.cluster() + " was abandoned";
    launched.abortion(cause, Instant.now()).forEach(transaction::announce);
    return recorder.end(
        transaction,
        launched.ref().getUid(),
        outcome(row, cause).toBuilder().setInDoubt(true).build());
  }

  private static ExecutionChanged outcome(ExecutionRow row, String cause) {
    if (row.abortCause().isPresent()) {
      return ExecutionChanged.newBuilder()
          .setPhase(WorkflowExecution.Phase.ABORTED)
          .setReason(row.abortCause().get())
          .build();
    }
    return ExecutionChanged.newBuilder()
        .setPhase(WorkflowExecution.Phase.FAILED)
        .setError(
            ExecutionError.newBuilder()
                .setKind(ExecutionError.ErrorKind.SYSTEM)
                .setCode("ClusterAbandoned")
                .setMessage(cause + ". Recover the execution to go on from where it was"))
        .build();
  }

  /** Their parents' propeller is no longer there to do it. */
  private Uni<Void> abortChildren(Transaction transaction, List<ExecutionRow> parents) {
    Long[] ids = parents.stream().map(ExecutionRow::id).toArray(Long[]::new);
    return lock(transaction, CHILDREN_ELSEWHERE, Tuple.tuple().addArrayOfLong(ids))
        .onItem()
        .transformToMulti(Multi.createFrom()::iterable)
        .call(
            child ->
                terminator.abort(transaction, child, "The cluster of its parent was abandoned", ""))
        .collect()
        .last()
        .replaceWithVoid();
  }

  private static Uni<List<ExecutionRow>> lock(Transaction transaction, String query, Tuple values) {
    return transaction
        .sql()
        .preparedQuery(query)
        .execute(values)
        .map(rows -> rows.stream().map(row -> row.getLong(0)).toList())
        .chain(
            ids ->
                ids.isEmpty()
                    ? Uni.createFrom().item(List.of())
                    : ExecutionTable.lockUnfinished(transaction.sql(), ids));
  }
}
