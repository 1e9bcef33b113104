package turboprop.admin.launch.launcher;

import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionFamilySql;
import turboprop.admin.store.ExecutionTable;
import turboprop.runtime.machine.Records;
import turboprop.v1.EagerChildrenAbortRequested;
import turboprop.v1.EagerChildrenEnded;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/**
 * Terminates the executions that an eager task has launched, once it has ended for good. Propeller
 * asks for that. A sweep finds those whose parent was ended without it, or whose launch came late.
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

  /** Answers only if none is unfinished. Propeller asks again until then. */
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
    return Statements.rows(
            transaction.sql(), ExecutionFamilySql.UNSUCCESSFUL_EAGER_CHILDREN, family)
        .map(outcomes -> outcomes.stream().anyMatch(EagerChildTerminator::isInDoubt))
        .map(
            inDoubt ->
                EagerChildrenEnded.newBuilder()
                    .setRequester(request.getRequester())
                    .setInDoubt(inDoubt))
        .map(
            ended ->
                ExecutionEvent.newBuilder()
                    .setExecution(parent)
                    .setEagerChildrenEnded(ended)
                    .build())
        .invoke(event -> transaction.announce(Records.of(event, Times.timestamp(Instant.now()))))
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
