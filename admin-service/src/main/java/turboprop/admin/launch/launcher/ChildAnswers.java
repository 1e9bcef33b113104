package turboprop.admin.launch.launcher;

import flyteidl.core.ExecutionError;
import flyteidl.core.WorkflowExecution;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.ChildEnded;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.Transition;

/** What a launch plan node is told about its child. */
final class ChildAnswers {
  private ChildAnswers() {}

  static ExecutionEvent.Builder ended(ReplyTo replyTo, Transition last) {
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
    return addressed(replyTo, ended);
  }

  static ExecutionEvent.Builder noSuchChild(ReplyTo replyTo, String because) {
    return addressed(
        replyTo, ChildEnded.newBuilder().setError(error("RuntimeExecutionError", because)));
  }

  private static ExecutionError error(String code, String message) {
    return ExecutionError.newBuilder()
        .setKind(ExecutionError.ErrorKind.USER)
        .setCode(code)
        .setMessage(message)
        .build();
  }

  private static ExecutionEvent.Builder addressed(ReplyTo replyTo, ChildEnded.Builder ended) {
    return ExecutionEvent.newBuilder()
        .setExecution(replyTo.getParent())
        .setChildEnded(ended.setRequester(replyTo.getRequester()));
  }
}
