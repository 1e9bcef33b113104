package turboprop.gateway.core.attempt;

import com.google.protobuf.Timestamp;
import flyteidl.core.ExecutionError;
import flyteidl.core.TaskLog;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.machine.Decision;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExecutionRef;

/** Completes a runner's report from earlier ones, and shortens it to fit a Kafka record. */
final class StatusReports {
  private static final int MAX_MESSAGE_BYTES = 32 * 1024;
  private static final int MAX_REASON_BYTES = 4 * 1024;
  private static final int MAX_CODE_BYTES = 256;
  private static final int MAX_LOGS_BYTES = 16 * 1024;
  private static final int MAX_CUSTOM_INFO_BYTES = 16 * 1024;
  private static final String STOP_UNCONFIRMED = "Stop unconfirmed: the work may still be running.";

  private StatusReports() {}

  /** The new report, plus the fields of the known one that it does not replace. */
  static AttemptReport updated(
      AttemptReport known, AttemptReport update, ExecutionRef owner, Decision<?> decision) {
    AttemptReport.Builder report =
        bounded(update, owner, decision).toBuilder().setPlugin(known.getPlugin());
    if (known.hasStartedAt()) {
      report.setStartedAt(known.getStartedAt());
    }
    if (report.getLogsCount() == 0) {
      report.addAllLogs(known.getLogsList());
    }
    if (!report.hasCustomInfo() && known.hasCustomInfo()) {
      report.setCustomInfo(known.getCustomInfo());
    }
    if (report.getCheckpointUri().isEmpty()) {
      report.setCheckpointUri(known.getCheckpointUri());
    }
    if (report.getStopUnconfirmed()) {
      // Flyte's API has no field for this, and every client shows the reason.
      report.setReason((STOP_UNCONFIRMED + " " + report.getReason()).strip());
    }
    return report.build();
  }

  /** The verdict for which work was stopped, plus what its final report knows of the stop. */
  static AttemptReport afterStop(AttemptReport verdict, AttemptReport last) {
    AttemptReport.Builder report = verdict.toBuilder();
    if (last.getStopUnconfirmed()) {
      report.setStopUnconfirmed(true);
    }
    if (last.getPresumedStopped()) {
      // Work that may still run can change the verdict's checkpoint.
      report.setPresumedStopped(true).setReason(last.getReason()).clearCheckpointUri();
    }
    if (!last.getCheckpointUri().isEmpty()) {
      report.setCheckpointUri(last.getCheckpointUri());
    }
    if (!last.getDeckUri().isEmpty()) {
      report.setDeckUri(last.getDeckUri());
    }
    return report.build();
  }

  /** A propeller that does not know {@code presumed_stopped} must retry the attempt too. */
  static AttemptReport forPropeller(AttemptReport report) {
    return report.getPresumedStopped() ? report.toBuilder().clearStopUnconfirmed().build() : report;
  }

  /**
   * Gives a final report an end between its start and now, since a runner may have another clock.
   */
  static AttemptReport timed(AttemptReport report, Timestamp now) {
    if (!TaskReports.isFinal(report)) {
      return report;
    }
    Timestamp end =
        report.hasEndedAt() && isBefore(report.getEndedAt(), now) ? report.getEndedAt() : now;
    return report.toBuilder()
        .setEndedAt(isBefore(end, report.getStartedAt()) ? report.getStartedAt() : end)
        .build();
  }

  private static boolean isBefore(Timestamp one, Timestamp other) {
    return one.getSeconds() == other.getSeconds()
        ? one.getNanos() < other.getNanos()
        : one.getSeconds() < other.getSeconds();
  }

  static AttemptReport bounded(AttemptReport update, ExecutionRef owner, Decision<?> decision) {
    AttemptReport.Builder report =
        update.toBuilder()
            .setReason(TaskReports.shortened(update.getReason(), MAX_REASON_BYTES))
            .clearLogs();
    int logsBytes = 0;
    for (TaskLog log : update.getLogsList()) {
      int bytes = Math.max(1, log.getSerializedSize());
      if (logsBytes + bytes <= MAX_LOGS_BYTES) {
        logsBytes += bytes;
        report.addLogs(log);
      }
    }
    if (update.getCustomInfo().getSerializedSize() > MAX_CUSTOM_INFO_BYTES) {
      report.clearCustomInfo();
    }
    if (update.getOutputs().hasInline()) {
      report.setOutputs(decision.carry(owner, update.getOutputs().getInline()));
    }
    if (update.hasError()) {
      ExecutionError error = update.getError();
      report
          .getErrorBuilder()
          .setCode(TaskReports.shortened(error.getCode(), MAX_CODE_BYTES))
          .setWorker(TaskReports.shortened(error.getWorker(), MAX_CODE_BYTES))
          .setMessage(TaskReports.shortened(error.getMessage(), MAX_MESSAGE_BYTES));
    }
    return report.build();
  }
}
