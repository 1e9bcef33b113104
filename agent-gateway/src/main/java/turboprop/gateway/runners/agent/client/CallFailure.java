package turboprop.gateway.runners.agent.client;

import io.grpc.Status;
import turboprop.gateway.core.task.TaskReports;

/** A call to an agent that did not end in a reply. */
public final class CallFailure extends RuntimeException {
  private static final int MAX_DESCRIPTION_BYTES = 16 * 1024;

  /** How far the call got, which says whether the agent may have acted on it. */
  public enum Reach {
    NOT_SENT,
    UNANSWERED,
    ANSWERED
  }

  private final Status.Code code;
  private final Reach reach;

  CallFailure(AgentMethod call, Status status, Reach reach) {
    super(summary(call, status), null, false, false);
    this.code = status.getCode();
    this.reach = reach;
  }

  public Status.Code code() {
    return code;
  }

  public Reach reach() {
    return reach;
  }

  /** The message, which is never null. */
  public String summary() {
    return String.valueOf(getMessage());
  }

  /** Whether the agent was unavailable, as opposed to refusing the request. */
  public boolean isOutage() {
    return reach == Reach.NOT_SENT
        || code == Status.Code.UNAVAILABLE
        || code == Status.Code.DEADLINE_EXCEEDED;
  }

  private static String summary(AgentMethod call, Status status) {
    Throwable cause = status.getCause();
    String details =
        (status.getDescription() == null ? "" : ": " + status.getDescription())
            + (cause == null ? "" : " (" + cause.getMessage() + ")");
    return "%s failed with %s%s"
        .formatted(
            call.method, status.getCode(), TaskReports.shortened(details, MAX_DESCRIPTION_BYTES));
  }
}
