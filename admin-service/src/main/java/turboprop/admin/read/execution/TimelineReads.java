package turboprop.admin.read.execution;

import flyteidl.admin.WorkflowExecutionGetMetricsRequest;
import flyteidl.admin.WorkflowExecutionGetMetricsResponse;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.admin.store.HistorySql;
import turboprop.workflow.Times;

@Singleton
@Typed(RpcProvider.class)
final class TimelineReads extends AdminServiceImplBase implements RpcProvider {
  private static final int MAX_ROWS = 25_000;

  private final Pool pool;

  TimelineReads(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  @Override
  public Uni<WorkflowExecutionGetMetricsResponse> getExecutionMetrics(
      WorkflowExecutionGetMetricsRequest request) {
    WorkflowExecutionIdentifier id = request.getId();
    int depth = request.getDepth();
    return ExecutionIds.get(pool, ExecutionViewSql.TIMES, id)
        .chain(
            row ->
                timeline(id, row.getLong("id"), depth, MAX_ROWS + 1)
                    .map(timeline -> timeline.of(id, Closures.Lifetime.of(row), depth)))
        .map(span -> WorkflowExecutionGetMetricsResponse.newBuilder().setSpan(span).build());
  }

  private Uni<Timeline> timeline(WorkflowExecutionIdentifier id, Object... parameters) {
    return Uni.combine()
        .all()
        .unis(
            all(HistorySql.NODE_TIMES, parameters, row -> node(id, row)),
            all(HistorySql.ATTEMPT_TIMES, parameters, row -> attempt(id, row)))
        .with((nodes, attempts) -> new Timeline(nodes, attempts, Times.timestamp(Instant.now())));
  }

  private <T> Uni<List<T>> all(String query, Object[] parameters, Function<Row, T> read) {
    return Statements.rows(pool, query, parameters)
        .map(
            rows -> {
              if (rows.size() > MAX_ROWS) {
                throw new ResourceExhausted(
                    "Cannot break down more than %d nodes or attempts: ask for a depth of 1"
                        .formatted(MAX_ROWS));
              }
              return rows.stream().map(read).toList();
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
            .setTaskId(Stored.identifier(row, ResourceType.TASK, "task_"))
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
