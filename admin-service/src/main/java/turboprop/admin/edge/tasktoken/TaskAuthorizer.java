package turboprop.admin.edge.tasktoken;

import com.google.protobuf.Message;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.util.Optional;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.edge.access.RpcRules;
import turboprop.admin.edge.access.TaskRules;
import turboprop.admin.edge.grpc.RpcAuthorizer;
import turboprop.admin.store.ExecutionFamilySql;

/** Adds to the rules that a task reaches only its own execution and that one's descendants. */
public record TaskAuthorizer(RpcRules rules, SqlClient sql) implements RpcAuthorizer {
  @Override
  public void check(String fullMethodName, Message request, Identity identity) {
    rules.check(fullMethodName, request, identity);
  }

  @Override
  public Optional<Uni<Void>> storedCheck(
      String fullMethodName, Message request, Identity identity) {
    return identity
        .task()
        .flatMap(
            own ->
                TaskRules.target(fullMethodName, request)
                    .map(target -> requireWithin(target, own)));
  }

  /** An execution that does not exist gets the same refusal as somebody else's. */
  private Uni<Void> requireWithin(
      WorkflowExecutionIdentifier target, WorkflowExecutionIdentifier own) {
    return Statements.one(
            sql,
            ExecutionFamilySql.IS_WITHIN,
            target.getProject(),
            target.getDomain(),
            target.getName(),
            own.getProject(),
            own.getDomain(),
            own.getName())
        .invoke(
            row -> {
              if (!row.getBoolean(0)) {
                throw new PermissionDenied(
                    "A task's token is good only for execution '%s' and its descendants"
                        .formatted(own.getName()));
              }
            })
        .replaceWithVoid();
  }
}
