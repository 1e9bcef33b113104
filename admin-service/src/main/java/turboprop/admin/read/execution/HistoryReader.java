package turboprop.admin.read.execution;

import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.event.ExternalResourceInfo;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.admin.store.HistorySql;
import turboprop.runtime.machine.Records;
import turboprop.v1.Data;
import turboprop.v1.Transition;

/** Finds one execution, node or attempt in the history. Each fails with {@link NotFound}. */
@Singleton
class HistoryReader {

  record WithData<T>(T subject, InputsAndOutputs data) {}

  private final Pool pool;

  HistoryReader(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  Uni<InputsAndOutputs> executionData(WorkflowExecutionIdentifier id) {
    return ExecutionIds.get(pool, ExecutionViewSql.DATA, id)
        .map(row -> new InputsAndOutputs(data(row, "inputs"), data(row, "outputs")));
  }

  Uni<WithData<StoredNode>> node(NodeExecutionIdentifier id) {
    return one(
            describe(id),
            ExecutionViewSql.NODE,
            id.getExecutionId(),
            ExecutionIds.nodeKey(id.getNodeId()))
        .map(
            row -> {
              StoredNode node = StoredNode.of(id.getExecutionId(), row);
              return new WithData<>(node, InputsAndOutputs.ofNode(row, node.latest().getOutputs()));
            });
  }

  Uni<WithData<StoredAttempt>> attempt(NodeExecutionIdentifier node, int number) {
    String what = "attempt %s of %s".formatted(Integer.toUnsignedString(number), describe(node));
    return one(
            what,
            ExecutionViewSql.ATTEMPT,
            node.getExecutionId(),
            ExecutionIds.nodeKey(node.getNodeId()),
            number)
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
    return Statements.list(
        pool,
        HistorySql.ELEMENTS,
        HistoryReader::element,
        map.executionId(),
        ExecutionIds.nodeKey(map.id().getNodeExecutionId().getNodeId()));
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

  private Uni<Row> one(
      String what, String query, WorkflowExecutionIdentifier id, Object... others) {
    return ExecutionIds.find(pool, query, id, others)
        .map(row -> row.orElseThrow(() -> new NotFound("There is no " + what)));
  }

  private static Data data(Row row, String column) {
    return Stored.optional(row, column, Data.parser()).orElse(Data.getDefaultInstance());
  }

  /** The inputs and outputs of an execution, node or attempt. Those not known yet are empty. */
  record InputsAndOutputs(Data inputs, Data outputs) {

    static InputsAndOutputs ofNode(Row row, Data outputs) {
      Transition withInputs =
          Stored.optional(row, "with_inputs", Transition.parser())
              .orElse(Transition.getDefaultInstance());
      return new InputsAndOutputs(withInputs.getNodeChanged().getInputs(), outputs);
    }
  }
}
