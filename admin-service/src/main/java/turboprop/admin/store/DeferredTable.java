package turboprop.admin.store;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.machine.Records;
import turboprop.v1.AttemptId;
import turboprop.v1.Stall;
import turboprop.v1.Transition;
import turboprop.workflow.Text;

/** The table {@code deferred_transitions}: requests that are recorded, and yet to be served. */
public final class DeferredTable {
  private static final int MAX_CAUSE_CHARS = 500;

  private static final String INSERT =
      """
      insert into admin.deferred_transitions (execution_id, requester, body) values ($1, $2, $3)
      on conflict do nothing
      """;

  // Claims one request of each execution for 15 seconds. After that, another replica may take it.
  private static final String CLAIM =
      """
      with first as (
        select distinct on (execution_id) id, due_at from admin.deferred_transitions
        where due_at <= now() and execution_id <> all ($1) order by execution_id, due_at, id)
      update admin.deferred_transitions d set due_at = now() + interval '15 seconds'
      where id in (select id from first order by due_at limit $2) and due_at <= now()
      returning id, execution_id, body, cause <> '' as has_failed,
        %s as ended
      """
          .formatted(ExecutionTable.HAS_ENDED.formatted("d.execution_id"));

  private static final String POSTPONE =
      """
      update admin.deferred_transitions
      set cause = $2, due_at = now() + $3::bigint * interval '1 millisecond' where id = $1
      """;

  private static final String OLDEST_STALL =
      """
      select cause, deferred_at from admin.deferred_transitions
      where execution_id = $1 and cause <> '' order by id limit 1
      """;

  /** {@code ended} says whether the execution has ended, and is empty if it was deleted. */
  public record ClaimedRequest(
      long id,
      long executionId,
      Transition transition,
      boolean hasFailed,
      Optional<Boolean> ended) {}

  private DeferredTable() {}

  /** A request that is made again while it waits adds nothing. */
  public static Uni<Void> insert(
      SqlClient sql, long executionId, Optional<AttemptId> requester, Transition transition) {

    return Statements.run(
        sql, INSERT, executionId, requester.map(DeferredTable::name).orElse(null), transition);
  }

  /** Takes up to {@code limit} requests that are due, of executions other than {@code busy}. */
  public static Uni<List<ClaimedRequest>> claim(SqlClient sql, Collection<Long> busy, int limit) {
    return Statements.list(sql, CLAIM, DeferredTable::request, busy, limit);
  }

  public static Uni<Void> postpone(SqlClient sql, long id, String cause, Duration pause) {
    String text = Stored.text(Text.shorten(cause, MAX_CAUSE_CHARS));
    return Statements.run(sql, POSTPONE, id, text, pause.toMillis());
  }

  /** False if it has been withdrawn, or another replica has served it. */
  public static Uni<Boolean> delete(SqlClient sql, long id) {
    return Statements.change(sql, "delete from admin.deferred_transitions where id = $1", id)
        .map(deleted -> deleted > 0);
  }

  public static Uni<Void> withdraw(SqlClient sql, long executionId, AttemptId requester) {
    return Statements.run(
        sql,
        "delete from admin.deferred_transitions where execution_id = $1 and requester = $2",
        executionId,
        name(requester));
  }

  public static Uni<Void> withdrawAll(SqlClient sql, long executionId) {
    return Statements.run(
        sql,
        "delete from admin.deferred_transitions where execution_id = $1 and requester is not null",
        executionId);
  }

  public static Uni<Optional<Stall>> oldestStall(SqlClient sql, long executionId) {
    return Statements.first(sql, OLDEST_STALL, executionId)
        .map(found -> found.map(DeferredTable::stall));
  }

  public static Uni<Long> stalledExecutions(SqlClient sql) {
    return Statements.one(
            sql,
            "select count(distinct execution_id) from admin.deferred_transitions where cause <> ''")
        .map(row -> row.getLong(0));
  }

  private static String name(AttemptId requester) {
    return Stored.text(Records.name(requester));
  }

  private static ClaimedRequest request(Row row) {
    return new ClaimedRequest(
        row.getLong("id"),
        row.getLong("execution_id"),
        Stored.message(row, "body", Transition.parser()),
        row.getBoolean("has_failed"),
        Optional.ofNullable(row.getBoolean("ended")));
  }

  private static Stall stall(Row row) {
    return Stall.newBuilder()
        .setService("admin")
        .setCause(row.getString("cause"))
        .setSince(Stored.time(row, "deferred_at").orElseThrow())
        .build();
  }
}
