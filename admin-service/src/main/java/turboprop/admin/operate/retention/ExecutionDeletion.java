package turboprop.admin.operate.retention;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.vertx.mutiny.sqlclient.Row;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.runtime.machine.Records;

/**
 * Deletes executions' rows. An execution and its descendants in the same project go together, since
 * a parent's nodes lead to its children. They stay while a recovery may yet take a child over.
 */
final class ExecutionDeletion {
  private static final String PARENT =
      "(select name from admin.executions where id = e.parent_id and project = e.project)";

  private static final String FIND =
      "select id, %s as parent from admin.executions e where %s"
          .formatted(PARENT, ExecutionIds.NAMED);

  // Ids rise with the time of creation, so the walk ends at the first page that is too young.
  private static final String OLDEST =
      """
      select id, created_at < $2 as is_old, ended and updated_at < $2 and %s is null as has_expired
      from admin.executions e where id > $1 order by id limit 100
      """
          .formatted(PARENT);

  private static final String DELETE =
      """
      with recursive family as (
        select id as root, id, project from admin.executions where id = any($1)
        union all
        select f.root, c.id, c.project
        from family f join admin.executions c on c.parent_id = f.id and c.project = f.project),
      members as (
        select f.root, e.id, e.name, e.ended and e.updated_at <= $2 as is_due,
          (select min(r.name) from admin.executions r
           where r.source_id = e.id and r.mode = %d and not r.ended) as recovery
        from family f join admin.executions e using (id) order by e.id for update of e),
      kept as (select root from members where not is_due or recovery is not null),
      gone as (
        delete from admin.executions where id = any(array(
          select id from members where root not in (select root from kept)))
        returning id, uid, launch, scanned, last_sequence),
      noted as (
        insert into admin.deleted_executions (id, uid, launch, scanned, last_sequence)
        select * from gone)
      select (select count(*) from gone) as deleted,
             (select name from members where not is_due order by id limit 1) as obstacle,
             (select min(recovery) from members) as recovery
      """
          .formatted(ExecutionMetadata.ExecutionMode.RECOVERED_VALUE);

  private final BlockingSql sql;

  ExecutionDeletion(BlockingSql sql) {
    this.sql = sql;
  }

  /** Says how many executions went. */
  long delete(WorkflowExecutionIdentifier id) {
    Row execution =
        ExecutionIds.found(
            id,
            sql.client()
                .preparedQuery(FIND)
                .execute(ExecutionIds.named(id))
                .await()
                .atMost(BlockingSql.TIMEOUT));
    String refusal = "Cannot delete execution " + Records.key(id) + ": ";
    String parent = execution.getString("parent");
    if (parent != null) {
      throw new FailedPrecondition(refusal + "it is a child of " + parent + ", and goes with that");
    }
    Row result = deleteEndedBy(List.of(execution.getLong("id")), OffsetDateTime.MAX);
    String obstacle = result.getString("obstacle");
    if (obstacle != null) {
      String who = obstacle.equals(id.getName()) ? "it" : "its descendant " + obstacle;
      throw new FailedPrecondition(refusal + who + " has not ended. Terminate it first");
    }
    String recovery = result.getString("recovery");
    if (recovery != null) {
      throw new FailedPrecondition(refusal + recovery + " is recovering it, and has not ended");
    }
    return result.getLong("deleted");
  }

  /** Deletes the families that had ended by then, and reports each batch's size. */
  void expire(OffsetDateTime cutOff, Consumer<Long> deleted) {
    boolean more = true;
    for (long after = 0; more; ) {
      List<Long> roots = new ArrayList<>();
      more = false;
      for (Row row : sql.run(OLDEST, after, cutOff)) {
        after = row.getLong("id");
        more |= row.getBoolean("is_old");
        if (row.getBoolean("has_expired")) {
          roots.add(after);
        }
      }
      if (!roots.isEmpty()) {
        deleted.accept(deleteEndedBy(roots, cutOff).getLong("deleted"));
      }
    }
  }

  private Row deleteEndedBy(List<Long> roots, OffsetDateTime cutOff) {
    return sql.run(DELETE, roots.toArray(Long[]::new), cutOff).iterator().next();
  }
}
