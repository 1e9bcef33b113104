package turboprop.admin.read.execution;

import flyteidl.admin.AbortMetadata;
import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionClosure;
import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.ExecutionStateChangeDetails;
import flyteidl.admin.LiteralMapBlob;
import flyteidl.admin.NotificationList;
import flyteidl.core.ExecutionError;
import flyteidl.core.ResourceType;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.vertx.mutiny.sqlclient.Row;
import java.util.Objects;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.Data;

/** Turns rows of the executions table into what clients see. */
final class ExecutionView {

  private ExecutionView() {}

  static Execution full(Row row) {
    WorkflowExecutionIdentifier id = ExecutionIds.of(row);
    ExecutionSpec.Builder spec = Stored.message(row, "spec", ExecutionSpec.parser()).toBuilder();
    spec.getMetadataBuilder()
        .getSystemMetadataBuilder()
        .setExecutionCluster(row.getString("cluster"));
    return Execution.newBuilder().setId(id).setSpec(spec).setClosure(closure(id, row)).build();
  }

  @SuppressWarnings("deprecation") // Clients still read `outputs`.
  private static ExecutionClosure closure(WorkflowExecutionIdentifier id, Row row) {
    Closures.Lifetime life = Closures.Lifetime.of(row);
    ExecutionClosure.Builder closure =
        ExecutionClosure.newBuilder()
            .setPhase(WorkflowExecution.Phase.valueOf(row.getString("phase")))
            .setCreatedAt(life.created())
            .setUpdatedAt(life.updated())
            .setWorkflowId(Stored.identifier(row, ResourceType.WORKFLOW, "workflow_"))
            .addAllNotifications(
                Stored.message(row, "notifications", NotificationList.parser())
                    .getNotificationsList())
            .setStateChangeDetails(
                ExecutionStateChangeDetails.newBuilder()
                    .setStateValue(row.getInteger("state"))
                    .setOccurredAt(Stored.time(row, "state_changed_at").orElse(life.created()))
                    .setPrincipal(text(row, "state_principal")));
    life.started().ifPresent(closure::setStartedAt);
    life.duration().ifPresent(closure::setDuration);
    switch (closure.getPhase()) {
      case SUCCEEDED -> {
        Data outputs =
            Stored.optional(row, "outputs", Data.parser()).orElse(Data.getDefaultInstance());
        String uri = FlyteUrl.of(id, FlyteUrl.Part.OUTPUTS).locate(outputs);
        closure.setOutputs(LiteralMapBlob.newBuilder().setUri(uri));
      }
      case ABORTING, ABORTED ->
          closure.setAbortMetadata(
              AbortMetadata.newBuilder()
                  .setCause(text(row, "abort_cause"))
                  .setPrincipal(text(row, "abort_principal")));
      default ->
          Stored.optional(row, "error", ExecutionError.parser()).ifPresent(closure::setError);
    }
    return closure.build();
  }

  static Execution listed(Row row) {
    Execution.Builder execution = full(row).toBuilder();
    if (execution.getClosure().hasError()) {
      execution.getClosureBuilder().setError(Closures.brief(execution.getClosure().getError()));
    }
    return execution.build();
  }

  private static String text(Row row, String column) {
    return Objects.requireNonNullElse(row.getString(column), "");
  }
}
