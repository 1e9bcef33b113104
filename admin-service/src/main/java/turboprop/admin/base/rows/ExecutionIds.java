package turboprop.admin.base.rows;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.runtime.machine.Records;

/** Finding the execution that a request names. */
public final class ExecutionIds {
  /** Picks the execution {@code e} by its project, domain and name. */
  public static final String NAMED = "e.project = $1 and e.domain = $2 and e.name = $3";

  private ExecutionIds() {}

  /**
   * The first row of a statement that uses {@link #NAMED}. The other values are its parameters from
   * $4 on. Refuses an incomplete id.
   */
  public static Uni<Optional<Row>> find(
      SqlClient sql, String text, WorkflowExecutionIdentifier id, Object... others) {
    check(id);
    Stream<Object> name = Stream.of(id.getProject(), id.getDomain(), id.getName());
    return Statements.first(sql, text, Stream.concat(name, Stream.of(others)).toArray());
  }

  /** As {@link #find}, but fails with {@link NotFound} if there is no row. */
  public static Uni<Row> get(
      SqlClient sql, String text, WorkflowExecutionIdentifier id, Object... others) {
    return find(sql, text, id, others).map(row -> row.orElseThrow(() -> missing(id)));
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

  /** A node's id as the history's tables hold it. Refuses an empty one. */
  public static String nodeKey(String nodeId) {
    if (nodeId.isEmpty()) {
      throw new InvalidRequest("The node id is missing");
    }
    return Stored.text(nodeId);
  }

  private static void check(WorkflowExecutionIdentifier id) {
    IdentifierRules.require("execution project", id.getProject());
    IdentifierRules.require("execution domain", id.getDomain());
    IdentifierRules.require("execution name", id.getName());
  }

  public static WorkflowExecutionIdentifier of(Row row) {
    return WorkflowExecutionIdentifier.newBuilder()
        .setProject(row.getString("project"))
        .setDomain(row.getString("domain"))
        .setName(row.getString("name"))
        .build();
  }

  public static NotFound missing(WorkflowExecutionIdentifier id) {
    return new NotFound("There is no execution " + Records.key(id));
  }
}
