package turboprop.admin.launch.launcher;

import flyteidl.core.Identifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.util.Optional;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.store.ExecutionFamilySql;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;

/**
 * Stops a launch plan or eager task that calls itself for ever. One that calls itself twice would
 * fill the database long before it met the limit on depth.
 *
 * <p>A recursion's head is the outermost execution of a plan. Its members are the executions of
 * that plan that are nested at least two levels below the head, so a wide map over the same plan
 * does not count. Ended members still count, or a recursion that tolerates failures would never
 * stop. Counting takes no lock, so racing launches may pass the limit by a few.
 *
 * @param limit on the members of one recursion, or 0 for none
 */
record RecursionLimit(int limit) {

  /** The head of the recursion that the order would join, if any. Fails if that one is full. */
  Uni<Optional<Long>> admit(SqlClient sql, LaunchOrder order) {
    Optional<ExecutionRow> parent =
        order.parent().filter(row -> row.spec().getMetadata().getNesting() > 0);
    if (limit == 0 || parent.isEmpty()) {
      return Uni.createFrom().item(Optional.empty());
    }
    Identifier plan = order.spec().getLaunchPlan();
    return Statements.first(
            sql,
            ExecutionFamilySql.RECURSION_HEAD,
            parent.get().id(),
            ExecutionTable.entity(plan),
            plan.getProject(),
            plan.getDomain(),
            plan.getName())
        .map(found -> found.map(head -> withRoom(head, plan)));
  }

  private long withRoom(Row head, Identifier plan) {
    if (head.getLong("members") >= limit) {
      throw new InvalidRequest(
          "Cannot launch %s: it keeps calling itself below execution %s, and the limit on the executions of one recursion is %d (turboprop.admission.perRecursion)"
              .formatted(IdentifierRules.describe(plan), head.getString("name"), limit));
    }
    return head.getLong("id");
  }
}
