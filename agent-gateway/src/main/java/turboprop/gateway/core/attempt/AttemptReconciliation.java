package turboprop.gateway.core.attempt;

import java.util.Set;
import java.util.stream.Collectors;
import turboprop.gateway.core.task.TaskReports;
import turboprop.state.v1.LiveAttempt;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.CheckAttempts;
import turboprop.v1.TaskCommand;

/**
 * Compares the live attempts with those that propeller waits for, and makes up for the commands and
 * statuses that were lost. An answer to an outdated check follows the attempt's real final status
 * on the topic, so propeller drops it.
 */
record AttemptReconciliation(ExecutionAttempts attempts, AttemptLifecycle lifecycle) {
  private static final String CODE = "RecordsLost";

  void onCheck(TaskCommand command) {
    CheckAttempts check = command.getCheck();
    for (CheckAttempts.Outstanding awaited : check.getAttemptsList()) {
      attempts
          .find(awaited.getAttempt())
          .ifPresentOrElse(
              live -> catchUp(live, awaited),
              () -> lifecycle.answerForGone(awaited.getAttempt(), verdict(awaited)));
    }
    if (check.getPart() == 0 && command.getSequence() == attempts.lastSequence()) {
      stopAllBut(check);
    }
  }

  private void catchUp(LiveAttempt live, CheckAttempts.Outstanding awaited) {
    if (live.getVersion() > 0 && live.getVersion() >= awaited.getNextStatus()) {
      lifecycle.publish(live.getId(), live.getVersion(), live.getReport());
    }
    if (awaited.getStopping()) {
      lifecycle.stop(live, TaskReports.aborted());
    }
  }

  /** Only the user can tell whether a task may run twice, so that spends the user's retries. */
  private AttemptReport verdict(CheckAttempts.Outstanding awaited) {
    if (awaited.getStopping()) {
      // If it did run, the status that was lost may have said that the work goes on.
      boolean hasRun = !attempts.missed(awaited.getLaunchedIn());
      return TaskReports.aborted().toBuilder().setStopUnconfirmed(hasRun).build();
    }
    return attempts.missed(awaited.getLaunchedIn())
        ? TaskReports.retryableSystemFailure(
            CODE, "Kafka has lost the command to launch this attempt, so it never started")
        : TaskReports.retryableUserFailure(
            CODE, "Kafka has lost the result of this attempt. Whether it succeeded is unknown");
  }

  private void stopAllBut(CheckAttempts check) {
    Set<AttemptId> wanted =
        check.getAttemptsList().stream()
            .map(CheckAttempts.Outstanding::getAttempt)
            .collect(Collectors.toSet());
    attempts.all().stream()
        .filter(live -> !wanted.contains(live.getId()))
        .forEach(live -> lifecycle.stop(live, TaskReports.aborted()));
  }
}
