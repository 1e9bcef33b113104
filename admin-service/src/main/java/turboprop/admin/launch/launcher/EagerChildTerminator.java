package turboprop.admin.launch.launcher;

import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Stored;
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
@Singleton
public class EagerChildTerminator {
  private static final Duration INTERVAL = Duration.ofSeconds(5);
  private static final int AT_ONCE = 500;
  private static final String CAUSE = "The eager task that launched it has ended";

  /** A relaunch keeps the label, but it is its user's. */
  static final String CHILDREN =
      """
       from admin.executions c join admin.executions p on p.id = c.parent_id
      where c.reply_to is null and c.source_id is null
        and exists (select from admin.execution_tags
                    where execution_id = c.id and key = 'eager-exec' and value = p.name)
      """;

  private static final String ASKED_ABOUT =
      CHILDREN + " and c.parent_id = $1 and c.created_at <= $2";
  private static final String UNFINISHED =
      "select c.id, c.abort_cause is null as untold"
          + ASKED_ABOUT
          + " and not c.ended order by untold desc limit "
          + AT_ONCE;
  private static final String UNSUCCESSFUL =
      "select (select body from admin.transitions where execution_id = c.id and sequence = c.last_sequence)"
          + ASKED_ABOUT
          + " and c.phase <> 'SUCCEEDED'";
  private static final String ORPHANS =
      "select c.id"
          + CHILDREN
          + " and not c.ended and c.abort_cause is null and not c.takes_place and p.ended limit "
          + AT_ONCE;

  private final AdminOutbox outbox;
  private final ExecutionTerminator terminator;
  private final BackgroundJob sweeps =
      new BackgroundJob("terminate the children of eager tasks that have ended", this::sweep);

  EagerChildTerminator(AdminOutbox outbox, ExecutionTerminator terminator) {
    this.outbox = outbox;
    this.terminator = terminator;
  }

  void start(@Observes StartupEvent event, Vertx vertx) {
    sweeps.repeat(vertx, INTERVAL);
  }

  void stop(@Observes ShutdownEvent event) {
    sweeps.stop();
  }

  /** Answers only if none is unfinished. Propeller asks again until then. */
  public Uni<Void> abortRequested(
      Transaction transaction,
      long parentId,
      ExecutionRef parent,
      EagerChildrenAbortRequested request) {
    Tuple family = Tuple.of(parentId, Stored.time(request.getLaunchedBefore()));
    return query(transaction, UNFINISHED, family)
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
      Tuple family,
      ExecutionRef parent,
      EagerChildrenAbortRequested request) {
    return query(transaction, UNSUCCESSFUL, family)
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
                query(transaction, ORPHANS, Tuple.tuple())
                    .call(orphans -> abort(transaction, orphans)))
        .invoke(
            orphans -> {
              if (orphans.size() == AT_ONCE) {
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
        .onItem()
        .transformToMulti(Multi.createFrom()::iterable)
        .call(
            child ->
                terminator.abort(
                    transaction, child, CAUSE, child.spec().getMetadata().getPrincipal()))
        .collect()
        .last()
        .replaceWithVoid();
  }

  private static Uni<List<Row>> query(Transaction transaction, String query, Tuple values) {
    return transaction
        .sql()
        .preparedQuery(query)
        .execute(values)
        .map(rows -> Stored.all(rows, row -> row));
  }
}
