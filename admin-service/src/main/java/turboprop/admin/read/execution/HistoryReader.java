package turboprop.admin.read.execution;

import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.event.ExternalResourceInfo;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.machine.Records;
import turboprop.v1.Data;

/** Finds one execution, node or attempt in the record. Each fails with {@link NotFound}. */
@Singleton
class HistoryReader {
  private static final int MAX_ELEMENTS_SHOWN = 10_000;

  /** Leaves room in the 4 MiB that a gRPC client accepts unless it is told otherwise. */
  private static final int MAX_ELEMENT_BYTES_SHOWN = 3_500_000;

  private static final String EXECUTION_DATA =
      "select e.inputs, e.outputs from admin.executions e where " + ExecutionIds.NAMED;

  private static final String NODE =
      "select %s, %s from %s where %s and n.node_id = $4"
          .formatted(
              StoredNode.COLUMNS,
              InputsAndOutputs.NODE_INPUTS,
              Listings.NODE_TABLES,
              ExecutionIds.NAMED);

  private static final String ATTEMPT =
      "select %s, %s from %s where %s and n.node_id = $4 and a.attempt = $5"
          .formatted(
              StoredAttempt.COLUMNS,
              InputsAndOutputs.NODE_INPUTS,
              Listings.ATTEMPT_TABLES,
              ExecutionIds.NAMED);

  // Of a map too large to show, those elements come first that someone would be looking for.
  private static final String ELEMENTS =
      """
      select phase, summary from (
        select *, sum(length(summary) + 8) over (order by rank, element) as bytes from (
          select element, phase, summary,
            case phase when 'FAILED' then 0 when 'SUCCEEDED' then 2 else 1 end as rank
          from admin.map_elements where execution_id = $1 and node_id = $2
          order by rank, element limit %d) chosen) measured
      where bytes <= %d order by element
      """
          .formatted(MAX_ELEMENTS_SHOWN, MAX_ELEMENT_BYTES_SHOWN);

  record WithData<T>(T subject, InputsAndOutputs data) {}

  private final Pool pool;

  HistoryReader(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  Uni<InputsAndOutputs> executionData(WorkflowExecutionIdentifier id) {
    return pool.preparedQuery(EXECUTION_DATA)
        .execute(ExecutionIds.named(id))
        .map(rows -> ExecutionIds.found(id, rows))
        .map(row -> new InputsAndOutputs(data(row, "inputs"), data(row, "outputs")));
  }

  Uni<WithData<StoredNode>> node(NodeExecutionIdentifier id) {
    return one(NODE, named(id), describe(id))
        .map(
            row -> {
              StoredNode node = StoredNode.of(id.getExecutionId(), row);
              return new WithData<>(node, InputsAndOutputs.ofNode(row, node.latest().getOutputs()));
            });
  }

  Uni<WithData<StoredAttempt>> attempt(NodeExecutionIdentifier node, int number) {
    String what = "attempt %s of %s".formatted(Integer.toUnsignedString(number), describe(node));
    return one(ATTEMPT, named(node).addInteger(number), what)
        .map(
            row -> {
              StoredAttempt attempt = StoredAttempt.of(node, row);
              Data outputs = attempt.latest().getReport().getOutputs();
              return new WithData<>(attempt, InputsAndOutputs.ofNode(row, outputs));
            });
  }

  /** A map's elements in the order of their indexes, or as many as a reply can hold. */
  Uni<List<ExternalResourceInfo>> elements(StoredAttempt map) {
    if (!map.hasElements()) {
      return Uni.createFrom().item(List.of());
    }
    return pool.preparedQuery(ELEMENTS)
        .execute(Tuple.of(map.executionId(), nodeKey(map.id().getNodeExecutionId())))
        .map(rows -> Stored.all(rows, HistoryReader::element));
  }

  /** The node's id as the record's tables hold it. Refuses an empty one. */
  static String nodeKey(NodeExecutionIdentifier id) {
    if (id.getNodeId().isEmpty()) {
      throw new InvalidRequest("The node id is missing");
    }
    return Stored.text(id.getNodeId());
  }

  static String describe(NodeExecutionIdentifier id) {
    return "node '%s' of execution %s".formatted(id.getNodeId(), Records.key(id.getExecutionId()));
  }

  private static ExternalResourceInfo element(Row row) {
    var phase = flyteidl.core.TaskExecution.Phase.valueOf(row.getString("phase"));
    ExternalResourceInfo summary = Stored.message(row, "summary", ExternalResourceInfo.parser());
    return summary.toBuilder()
        .setPhase(phase)
        .clearLogs()
        .addAllLogs(Closures.visible(summary.getLogsList(), phase))
        .build();
  }

  private static Tuple named(NodeExecutionIdentifier id) {
    return ExecutionIds.named(id.getExecutionId()).addString(nodeKey(id));
  }

  private Uni<Row> one(String query, Tuple parameters, String what) {
    return pool.preparedQuery(query)
        .execute(parameters)
        .map(rows -> Stored.first(rows).orElseThrow(() -> new NotFound("There is no " + what)));
  }

  private static Data data(Row row, String column) {
    return Stored.optional(row, column, Data.parser()).orElse(Data.getDefaultInstance());
  }
}
