package turboprop.admin.store;

import flyteidl.core.TaskExecution;
import flyteidl.event.ExternalResourceInfo;
import flyteidl.event.WorkflowNodeMetadata;
import turboprop.admin.base.rows.Phases;
import turboprop.v1.AttemptReport;
import turboprop.v1.ElementChanged;

/** The new content of a map element's row. */
public record ElementChange(
    long execution, long sequence, ElementChanged element, boolean restated) {

  /** FAILED is for an element that has no attempts left. */
  TaskExecution.Phase phase() {
    TaskExecution.Phase phase = Phases.inFlyte(element.getReport());
    return phase == TaskExecution.Phase.FAILED && !element.getSettled()
        ? TaskExecution.Phase.RETRYABLE_FAILED
        : phase;
  }

  /** The element as clients see it, without its values, so that listing a map reads little. */
  public static ExternalResourceInfo summary(ElementChanged element) {
    AttemptReport report = element.getReport();
    ExternalResourceInfo.Builder summary =
        ExternalResourceInfo.newBuilder()
            .setExternalId(element.getName())
            .setIndex(element.getId().getElement())
            .setRetryAttempt(element.getId().getAttempt())
            .setCacheStatusValue(element.getCacheStatusValue())
            .addAllLogs(report.getLogsList());
    if (report.hasCustomInfo()) {
      summary.setCustomInfo(report.getCustomInfo());
    }
    if (element.hasChild()) {
      summary.setWorkflowNodeMetadata(
          WorkflowNodeMetadata.newBuilder().setExecutionId(element.getChild()));
    }
    return summary.build();
  }
}
