package turboprop.admin.read.execution;

import flyteidl.admin.WorkflowExecutionGetMetricsRequest;
import flyteidl.admin.WorkflowExecutionGetMetricsResponse;
import flyteidl.core.Identifier;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Stored;
import turboprop.workflow.Times;

/** GetExecutionMetrics. */
@Singleton
@Typed(RpcProvider.class)
final class TimelineReads extends AdminServiceImplBase implements RpcProvider {
  private static final int MAX_ROWS = 25_000;

  private static final String EXECUTION =
      "select e.id, e.created_at, e.updated_at, e.started_at, e.ended from admin.executions e where "
          + ExecutionIds.NAMED;

  // The second parameter is the depth. Nothing nested, and no attempt, shows at less than two.
  private static final String NODES =
      """
      select node_id, parent_node_id, created_at, updated_at, started_at, ended
      from admin.node_executions
      where execution_id = $1 and $2 <> 0 and ($2 <> 1 or parent_node_id = '')
      order by first_sequence limit $3
      """;

  private static final String ATTEMPTS =
      """
      select node_id, attempt, task_project, task_domain, task_name, task_version,
        created_at, updated_at, started_at, ended
      from admin.task_executions where execution_id = $1 and $2 not in (0, 1)
      order by node_id, attempt limit $3
      """;

  private final Pool pool;

  TimelineReads(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  @Override
  public Uni<WorkflowExecutionGetMetricsResponse> getExecutionMetrics(
      WorkflowExecutionGetMetricsRequest request) {
    WorkflowExecutionIdentifier id = request.getId();
    int depth = request.getDepth();
    return pool.preparedQuery(EXECUTION)
        .execute(ExecutionIds.named(id))
        .map(rows -> ExecutionIds.found(id, rows))
        .chain(
            row ->
                timeline(id, Tuple.of(row.getLong("id"), depth, MAX_ROWS + 1))
                    .map(timeline -> timeline.of(id, Closures.Lifetime.of(row), depth)))
        .map(span -> WorkflowExecutionGetMetricsResponse.newBuilder().setSpan(span).build());
  }

  private Uni<Timeline> timeline(WorkflowExecutionIdentifier id, Tuple parameters) {
    return Uni.combine()
        .all()
        .unis(
            all(NODES, parameters, row -> node(id, row)),
            all(ATTEMPTS, parameters, row -> attempt(id, row)))
        .with((nodes, attempts) -> new Timeline(nodes, attempts, Times.timestamp(Instant.now())));
  }

  private <T> Uni<List<T>> all(String query, Tuple parameters, Function<Row, T> read) {
    return pool.preparedQuery(query)
        .execute(parameters)
        .map(
            rows -> {
              if (rows.size() > MAX_ROWS) {
                throw new ResourceExhausted(
                    "Cannot break down more than %d nodes or attempts: ask for a depth of 1"
                        .formatted(MAX_ROWS));
              }
              return Stored.all(rows, read);
            });
  }

  private static Timeline.NodeTime node(WorkflowExecutionIdentifier execution, Row row) {
    return new Timeline.NodeTime(
        nodeId(execution, row), row.getString("parent_node_id"), Closures.Lifetime.of(row));
  }

  private static Timeline.AttemptTime attempt(WorkflowExecutionIdentifier execution, Row row) {
    TaskExecutionIdentifier id =
        TaskExecutionIdentifier.newBuilder()
            .setNodeExecutionId(nodeId(execution, row))
            .setRetryAttempt(row.getInteger("attempt"))
            .setTaskId(
                Identifier.newBuilder()
                    .setResourceType(ResourceType.TASK)
                    .setProject(row.getString("task_project"))
                    .setDomain(row.getString("task_domain"))
                    .setName(row.getString("task_name"))
                    .setVersion(row.getString("task_version")))
            .build();
    return new Timeline.AttemptTime(id, Closures.Lifetime.of(row));
  }

  private static NodeExecutionIdentifier nodeId(WorkflowExecutionIdentifier execution, Row row) {
    return NodeExecutionIdentifier.newBuilder()
        .setExecutionId(execution)
        .setNodeId(row.getString("node_id"))
        .build();
  }
}
