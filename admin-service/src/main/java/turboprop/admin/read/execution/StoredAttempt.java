package turboprop.admin.read.execution;

import flyteidl.admin.Reason;
import flyteidl.admin.TaskExecution;
import flyteidl.admin.TaskExecutionClosure;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.event.ExternalResourceInfo;
import flyteidl.event.TaskExecutionMetadata;
import io.vertx.mutiny.sqlclient.Row;
import java.util.ArrayList;
import java.util.List;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.AttemptChanged;
import turboprop.v1.AttemptReport;
import turboprop.v1.Transition;

/**
 * A task attempt, or a map as a whole, as the history has it.
 *
 * @param phase differs from the latest report's if the execution's end closed the attempt
 */
record StoredAttempt(
    long executionId,
    TaskExecutionIdentifier id,
    AttemptChanged latest,
    flyteidl.core.TaskExecution.Phase phase,
    Closures.Lifetime life,
    List<Reason> reasons,
    boolean hasElements) {

  /** Tells the console to show a map's elements from the attempt's external resources. */
  private static final int EVENT_VERSION = 1;

  private static final String CLOSED_UNSEEN =
      "Stop unconfirmed: the execution ended without word of this attempt, whose work may still be running.";

  static StoredAttempt of(NodeExecutionIdentifier node, Row row) {
    AttemptChanged latest = Stored.message(row, "latest", Transition.parser()).getAttemptChanged();
    return new StoredAttempt(
        row.getLong("execution_id"),
        TaskExecutionIdentifier.newBuilder()
            .setTaskId(latest.getTask())
            .setNodeExecutionId(node)
            .setRetryAttempt(latest.getId().getAttempt())
            .build(),
        latest,
        flyteidl.core.TaskExecution.Phase.valueOf(row.getString("phase")),
        Closures.Lifetime.of(row),
        Stored.message(row, "reasons", TaskExecutionClosure.parser()).getReasonsList(),
        row.getBoolean("has_elements"));
  }

  TaskExecution view(List<ExternalResourceInfo> elements) {
    return TaskExecution.newBuilder()
        .setId(id)
        .setInputUri(FlyteUrl.of(id, FlyteUrl.Part.INPUTS).toString())
        .setIsParent(latest.getReport().hasFutures())
        .setClosure(closure().setMetadata(metadata().addAllExternalResources(elements)))
        .build();
  }

  @SuppressWarnings("deprecation") // Clients still read `output_uri`.
  private TaskExecutionClosure.Builder closure() {
    AttemptReport report = latest.getReport();
    TaskExecutionClosure.Builder closure =
        TaskExecutionClosure.newBuilder()
            .setPhase(phase)
            .addAllLogs(Closures.visible(report.getLogsList(), phase))
            .setCreatedAt(life.created())
            .setUpdatedAt(life.updated())
            .setReason(phase == Phases.inFlyte(report) ? report.getReason() : CLOSED_UNSEEN)
            .addAllReasons(changesOfReason())
            .setTaskType(latest.getTaskType())
            .setEventVersion(EVENT_VERSION);
    life.started().ifPresent(closure::setStartedAt);
    life.duration().ifPresent(closure::setDuration);
    if (report.hasCustomInfo()) {
      closure.setCustomInfo(report.getCustomInfo());
    }
    if (report.hasError()) {
      closure.setError(report.getError());
    } else if (report.hasOutputs()) {
      closure.setOutputUri(FlyteUrl.of(id, FlyteUrl.Part.OUTPUTS).locate(report.getOutputs()));
    }
    return closure;
  }

  private TaskExecutionMetadata.Builder metadata() {
    return TaskExecutionMetadata.newBuilder()
        .setGeneratedName(latest.getName())
        .setPluginIdentifier(latest.getReport().getPlugin())
        .setInstanceClass(
            latest.getInterruptible()
                ? TaskExecutionMetadata.InstanceClass.INTERRUPTIBLE
                : TaskExecutionMetadata.InstanceClass.DEFAULT);
  }

  private List<Reason> changesOfReason() {
    List<Reason> changes = new ArrayList<>();
    String previous = "";
    for (Reason reason : reasons) {
      if (!reason.getMessage().equals(previous)) {
        changes.add(reason);
      }
      previous = reason.getMessage();
    }
    return changes;
  }
}
