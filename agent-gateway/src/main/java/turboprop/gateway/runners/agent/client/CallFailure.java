package turboprop.gateway.runners.agent.client;

import io.grpc.Status;
import turboprop.gateway.core.task.TaskReports;

/** A call to an agent that did not end in a reply. */
public final class CallFailure extends RuntimeException {
  private static final long serialVersionUID = 1L;
  private static final int MAX_DESCRIPTION_BYTES = 16 * 1024;

  /** How far the call got, which says whether the agent may have acted on it. */
  public enum Reach {
    NOT_SENT,
    UNANSWERED,
    ANSWERED
  }

  private final Status.Code code;
  private final Reach reach;
  private final String summary;

  CallFailure(AgentMethod call, Status status, Reach reach) {
    super(null, null, false, false);
    this.code = status.getCode();
    this.reach = reach;
    this.summary =
        call.method
            + " failed with "
            + code
            + TaskReports.shortened(details(status), MAX_DESCRIPTION_BYTES);
  }

  public Status.Code code() {
    return code;
  }

  public Reach reach() {
    return reach;
  }

  public String summary() {
    return summary;
  }

  @Override
  public String getMessage() {
    return summary;
  }

  /** Whether the agent was unavailable, as opposed to refusing the request. */
  public boolean isOutage() {
    return reach == Reach.NOT_SENT
        || code == Status.Code.UNAVAILABLE
        || code == Status.Code.DEADLINE_EXCEEDED;
  }

  private static String details(Status status) {
    Throwable cause = status.getCause();
    return (status.getDescription() == null ? "" : ": " + status.getDescription())
        + (cause == null ? "" : " (" + cause.getMessage() + ")");
  }
}
