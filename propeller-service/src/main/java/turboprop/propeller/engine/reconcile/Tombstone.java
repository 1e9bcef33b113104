package turboprop.propeller.engine.reconcile;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunFailure;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.StatusCheck;
import turboprop.v1.TaskCommand;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** Answers a check of an execution that has ended, since admin may never have got its outcome. */
public final class Tombstone {
  /** Longer than admin is likely to lag, since a replaced outcome cannot be taken back. */
  private static final Duration REPLACEMENT_DELAY = Duration.ofMinutes(10);

  private Tombstone() {}

  public static void onCheck(StatusCheck check, Execution execution, Decision<?> decision) {
    ExecutionProgress.Builder progress = execution.progress;
    Timestamp now = Times.timestamp(decision.now());
    if (check.getRecorded() + 1 >= progress.getNextTransition()) {
      // Admin has another transition under the outcome's number, from commits that were lost.
      StateLoss.skipNumbers(progress, check.getRecorded(), now.getSeconds());
      TaskCommand.Builder stopAll =
          TaskCommand.newBuilder()
              .setExecution(check.getInfo().getRef())
              .setSequence(progress.getLastCommand())
              .setCheck(ExecutionReconciler.NONE_WANTED);
      decision.publish(Records.of(stopAll.build(), now));
      replaceOutcome(StateLoss.failure(StateLoss.ADMIN_KNOWS_MORE), check, execution, decision);
    } else if (!progress.hasOutcome()) {
      // An older release ended it without keeping the outcome. Give admin time to read that.
      progress.setOutcome(ByteString.EMPTY).setReportedAt(now);
      decision.put(Execution.PROGRESS_ROW, progress.build());
    } else if (ExecutionReconciler.isCurrent(check, progress)) {
      if (!progress.getOutcome().isEmpty()) {
        decision.publish(
            Records.of(Execution.parseRow(Transition.parser(), progress.getOutcome())));
      } else if (Times.isAfter(
          check.getSentAt(), Times.after(progress.getReportedAt(), REPLACEMENT_DELAY))) {
        String message = "The execution ended as %s, but Kafka has lost the record of its outcome";
        RunFailure lost = RunFailures.recordsLost(message.formatted(progress.getPhase()));
        replaceOutcome(lost, check, execution, decision);
      }
    }
  }

  private static void replaceOutcome(
      RunFailure failure, StatusCheck check, Execution execution, Decision<?> decision) {
    ExecutionProgress.Builder progress = execution.progress;
    Timestamp now = Times.timestamp(decision.now());
    Transition outcome =
        Transition.newBuilder()
            .setExecution(check.getInfo())
            .setSequence(progress.getNextTransition())
            .setOccurredAt(now)
            .setExecutionChanged(
                ExecutionChanged.newBuilder()
                    .setPhase(WorkflowExecution.Phase.FAILED)
                    .setError(failure.getError())
                    .setInDoubt(true))
            .build();
    progress
        .setPhase(WorkflowExecution.Phase.FAILED)
        .setNextTransition(outcome.getSequence() + 1)
        .setReportedAt(now)
        .setOutcome(outcome.toByteString());
    decision.put(Execution.PROGRESS_ROW, progress.build());
    decision.publish(Records.of(outcome));
  }
}
