package turboprop.admin.base.rows;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.runtime.machine.Records;

/** Finding the execution that a request names. */
public final class ExecutionIds {
  /** Picks the execution {@code e} by the parameters of {@link #named}. */
  public static final String NAMED = "e.project = $1 and e.domain = $2 and e.name = $3";

  private ExecutionIds() {}

  /** The first three parameters of a statement. Refuses an incomplete id. */
  public static Tuple named(WorkflowExecutionIdentifier id) {
    check(id);
    return Tuple.of(id.getProject(), id.getDomain(), id.getName());
  }

  /** Keeps a list to the execution {@code e} that has this id. Refuses an incomplete id. */
  public static void narrow(ListQuery query, WorkflowExecutionIdentifier id) {
    check(id);
    query.where(
        "e.project = ? and e.domain = ? and e.name = ?",
        id.getProject(),
        id.getDomain(),
        id.getName());
  }

  private static void check(WorkflowExecutionIdentifier id) {
    IdentifierRules.require("execution project", id.getProject());
    IdentifierRules.require("execution domain", id.getDomain());
    IdentifierRules.require("execution name", id.getName());
  }

  public static Row found(WorkflowExecutionIdentifier id, RowSet<Row> rows) {
    return Stored.first(rows).orElseThrow(() -> missing(id));
  }

  public static NotFound missing(WorkflowExecutionIdentifier id) {
    return new NotFound("There is no execution " + Records.key(id));
  }
}
