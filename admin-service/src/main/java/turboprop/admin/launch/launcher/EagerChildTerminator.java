package turboprop.admin.launch.launcher;

import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionFamilySql;
import turboprop.admin.store.ExecutionTable;
import turboprop.v1.EagerChildrenAbortRequested;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;

/**
 * Terminates the executions that an eager task has launched, once the task has no attempts left.
 * Propeller asks for that. A regular sweep finds the children whose parent was ended without
 * propeller, or that were launched late.
 */
@Startup
@Singleton
public class EagerChildTerminator {
  private static final Duration INTERVAL = Duration.ofSeconds(5);
  private static final String CAUSE = "The eager task that launched it has ended";

  private final AdminOutbox outbox;
  private final ExecutionTerminator terminator;
  private final BackgroundJob sweeps;

  EagerChildTerminator(AdminOutbox outbox, ExecutionTerminator terminator, BackgroundJobs jobs) {
    this.outbox = outbox;
    this.terminator = terminator;
    this.sweeps =
        jobs.every(INTERVAL, "terminate the children of eager tasks that have ended", this::sweep);
  }

  /** Answers propeller only once all the children have ended. Until then, propeller asks again. */
  public Uni<Void> abortRequested(
      Transaction transaction,
      long parentId,
      ExecutionRef parent,
      EagerChildrenAbortRequested request) {
    Object[] family = {parentId, Stored.time(request.getLaunchedBefore())};
    return Statements.rows(transaction.sql(), ExecutionFamilySql.UNFINISHED_EAGER_CHILDREN, family)
        .chain(
            unfinished ->
                unfinished.isEmpty()
                    ? answer(transaction, family, parent, request)
                    : abort(
                        transaction,
                        unfinished.stream().filter(child -> child.getBoolean("untold")).toList()));
  }

  private static Uni<Void> answer(
      Transaction transaction,
      Object[] family,
      ExecutionRef parent,
      EagerChildrenAbortRequested request) {
    var event = ExecutionEvent.newBuilder().setExecution(parent);
    var ended = event.getEagerChildrenEndedBuilder().setRequester(request.getRequester());
    return Statements.rows(
            transaction.sql(), ExecutionFamilySql.UNSUCCESSFUL_EAGER_CHILDREN, family)
        .invoke(rows -> ended.setInDoubt(rows.stream().anyMatch(EagerChildTerminator::isInDoubt)))
        .invoke(() -> transaction.announce(event))
        .replaceWithVoid();
  }

  private static boolean isInDoubt(Row outcome) {
    return Stored.message(outcome, "body", Transition.parser()).getExecutionChanged().getInDoubt();
  }

  private Uni<Void> sweep() {
    return outbox
        .transact(
            transaction ->
                Statements.rows(transaction.sql(), ExecutionFamilySql.ORPHANS)
                    .call(orphans -> abort(transaction, orphans)))
        .invoke(
            orphans -> {
              if (orphans.size() == ExecutionFamilySql.BATCH) {
                sweeps.nudge();
              }
            })
        .replaceWithVoid();
  }

  private Uni<Void> abort(Transaction transaction, List<Row> children) {
    if (children.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return ExecutionTable.lockUnfinished(
            transaction.sql(), children.stream().map(row -> row.getLong("id")).toList())
        .chain(
            locked ->
                Statements.inOrder(
                    locked,
                    child ->
                        terminator.abort(
                            transaction, child, CAUSE, child.spec().getMetadata().getPrincipal())));
  }
}
