package turboprop.admin.operate.retention;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.vertx.mutiny.sqlclient.Row;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.store.ExecutionRetentionSql;
import turboprop.runtime.machine.Records;

/**
 * Deletes executions' rows. An execution and its descendants in the same project form a family,
 * which is deleted as a whole, since a parent's nodes link to its children. A family is kept while
 * a member is being recovered.
 */
record ExecutionDeletion(BlockingSql sql) {

  /** Returns the number of executions that were deleted. */
  long delete(WorkflowExecutionIdentifier id) {
    Row execution =
        BlockingSql.await(ExecutionIds.get(sql.client(), ExecutionRetentionSql.FIND, id));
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
      for (Row row : sql.run(ExecutionRetentionSql.OLDEST, after, cutOff)) {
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
    return sql.run(ExecutionRetentionSql.DELETE_FAMILIES, roots, cutOff).get(0);
  }
}
