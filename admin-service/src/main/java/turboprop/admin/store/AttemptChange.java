package turboprop.admin.store;

import com.google.protobuf.Timestamp;
import flyteidl.admin.Reason;
import flyteidl.admin.TaskExecutionClosure;
import flyteidl.core.TaskExecution;
import org.jspecify.annotations.Nullable;
import turboprop.v1.AttemptChanged;
import turboprop.v1.AttemptReport;
import turboprop.v1.Transition;

/**
 * What a run of transitions does to an attempt's row.
 *
 * @param reasons holds only reasons, so that appending its bytes to the stored ones merges them
 */
record AttemptChange(
    long execution,
    Transition first,
    Transition last,
    int reports,
    @Nullable Timestamp startedAt,
    TaskExecutionClosure reasons) {

  static AttemptChange of(long execution, Transition transition) {
    AttemptReport report = transition.getAttemptChanged().getReport();
    TaskExecutionClosure.Builder reasons = TaskExecutionClosure.newBuilder();
    if (!report.getReason().isEmpty()) {
      reasons.addReasons(
          Reason.newBuilder()
              .setOccurredAt(transition.getOccurredAt())
              .setMessage(report.getReason()));
    }
    return new AttemptChange(
        execution, transition, transition, 1, start(transition, report), reasons.build());
  }

  AttemptChange then(AttemptChange next) {
    return new AttemptChange(
        execution,
        first,
        next.last,
        reports + next.reports,
        startedAt != null ? startedAt : next.startedAt,
        reasons.toBuilder().mergeFrom(next.reasons).build());
  }

  AttemptChanged attempt() {
    return last.getAttemptChanged();
  }

  private static @Nullable Timestamp start(Transition transition, AttemptReport report) {
    if (report.hasStartedAt()) {
      return report.getStartedAt();
    }
    return report.getPhase() == TaskExecution.Phase.RUNNING ? transition.getOccurredAt() : null;
  }
}
