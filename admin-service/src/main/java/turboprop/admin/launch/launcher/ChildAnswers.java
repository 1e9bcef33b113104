package turboprop.admin.launch.launcher;

import flyteidl.core.ExecutionError;
import flyteidl.core.WorkflowExecution;
import java.time.Instant;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.ChildEnded;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** What a launch plan node is told about its child. */
final class ChildAnswers {
  private ChildAnswers() {}

  static Outgoing ended(ReplyTo replyTo, Transition last, Instant now) {
    ExecutionChanged outcome = last.getExecutionChanged();
    ChildEnded.Builder ended =
        ChildEnded.newBuilder()
            .setPhase(outcome.getPhase())
            .setInDoubt(outcome.getInDoubt())
            .setEndedAt(last.getOccurredAt());
    if (outcome.getPhase() == WorkflowExecution.Phase.ABORTED) {
      ended.setError(error("RemoteChildWorkflowExecutionFailed", outcome.getReason()));
    } else if (outcome.hasError()) {
      ended.setError(outcome.getError());
    } else if (outcome.hasOutputs()) {
      ended.setOutputs(outcome.getOutputs());
    }
    return addressed(replyTo, ended, now);
  }

  static Outgoing noSuchChild(ReplyTo replyTo, String because, Instant now) {
    return addressed(
        replyTo, ChildEnded.newBuilder().setError(error("RuntimeExecutionError", because)), now);
  }

  private static ExecutionError error(String code, String message) {
    return ExecutionError.newBuilder()
        .setKind(ExecutionError.ErrorKind.USER)
        .setCode(code)
        .setMessage(message)
        .build();
  }

  private static Outgoing addressed(ReplyTo replyTo, ChildEnded.Builder ended, Instant now) {
    return Records.of(
        ExecutionEvent.newBuilder()
            .setExecution(replyTo.getParent())
            .setChildEnded(ended.setRequester(replyTo.getRequester()))
            .build(),
        Times.timestamp(now));
  }
}
