package turboprop.gateway.runners.agent.client;

import flyteidl.admin.AgentError;
import flyteidl.admin.Resource;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskLog;
import io.grpc.Status;
import turboprop.gateway.core.routing.AgentListing;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.agent.client.CallFailure.Reach;
import turboprop.v1.AttemptReport;

/** Turns an agent's replies and failed calls into reports. */
public final class AgentReplies {
  public static final String UNAVAILABLE = "AgentUnavailable";
  private static final String TASK_FAILED = "TaskFailedWithError";
  private static final String BAD_REPLY = "AgentBadReply";

  /** Reports are queued before the gateway shortens them, so their parts are bounded here. */
  private static final int MAX_PART_BYTES = 32 * 1024;

  private AgentReplies() {}

  /** The report for a job as the agent describes it. A success still lacks its outputs. */
  public static AttemptReport of(Resource given) {
    Resource resource = trimmed(given);
    Phase phase = phaseOf(resource);
    AttemptReport.Builder report =
        switch (phase) {
          case FAILED, ABORTED, RETRYABLE_FAILED -> failure(resource, phase);
          default -> AttemptReport.newBuilder().setPhase(phase).setReason(resource.getMessage());
        };
    if (resource.hasCustomInfo()) {
      report.setCustomInfo(resource.getCustomInfo());
    }
    return report.addAllLogs(resource.getLogLinksList()).build();
  }

  /** A sync call leaves no handle to poll with, so its reply must be final. */
  public static AttemptReport ofSync(Resource resource, String agent) {
    AttemptReport report = of(resource);
    return TaskReports.isFinal(report)
        ? report
        : TaskReports.permanentUserFailure(
            BAD_REPLY,
            "Agent '%s' ended a sync call in the unfinished phase %s"
                .formatted(agent, report.getPhase()));
  }

  /**
   * The report for a failed Create or sync call. It uses a system retry only if the agent cannot
   * have started the work. Otherwise the task's own retries decide whether it runs again.
   */
  public static AttemptReport ofFailedStart(CallFailure failure, String agent, String taskType) {
    String message =
        "Cannot run a task of type '%s' on agent '%s': %s"
            .formatted(taskType, agent, failure.summary());
    if (mayHaveStarted(failure)) {
      return TaskReports.retryableUserFailure(
          "AgentOutcomeUnknown", message + ". The agent may have started the work");
    }
    return failure.isOutage()
        ? TaskReports.retryableSystemFailure(UNAVAILABLE, message)
        : TaskReports.retryableUserFailure(TASK_FAILED, message);
  }

  public static boolean mayHaveStarted(CallFailure failure) {
    boolean timedOut = failure.code() == Status.Code.DEADLINE_EXCEEDED;
    return failure.reach() == Reach.UNANSWERED || (failure.reach() == Reach.ANSWERED && timedOut);
  }

  /** flytekit also answers NOT_FOUND for a type it no longer serves, whose job may still exist. */
  public static boolean saysJobIsGone(CallFailure failure, AgentListing listing, String taskType) {
    return failure.code() == Status.Code.NOT_FOUND && !listing.withdrawn().contains(taskType);
  }

  private static Resource trimmed(Resource resource) {
    if (resource.getSerializedSize() <= MAX_PART_BYTES) {
      return resource;
    }
    Resource.Builder trimmed =
        resource.toBuilder()
            .setMessage(TaskReports.shortened(resource.getMessage(), MAX_PART_BYTES))
            .clearLogLinks();
    trimmed
        .getAgentErrorBuilder()
        .setCode(TaskReports.shortened(resource.getAgentError().getCode(), MAX_PART_BYTES));
    if (resource.getCustomInfo().getSerializedSize() > MAX_PART_BYTES) {
      trimmed.clearCustomInfo();
    }
    long room = MAX_PART_BYTES;
    for (TaskLog link : resource.getLogLinksList()) {
      room -= link.getSerializedSize() + 1;
      if (room >= 0) {
        trimmed.addLogLinks(link);
      }
    }
    return trimmed.build();
  }

  /** A phase newer than this release is taken to be unfinished, so the job is not let go. */
  @SuppressWarnings("deprecation")
  private static Phase phaseOf(Resource resource) {
    return switch (resource.getPhase()) {
      case UNRECOGNIZED -> Phase.RUNNING;
      case UNDEFINED ->
          switch (resource.getState()) {
            case PENDING -> Phase.INITIALIZING;
            case RUNNING, UNRECOGNIZED -> Phase.RUNNING;
            case SUCCEEDED -> Phase.SUCCEEDED;
            case PERMANENT_FAILURE -> Phase.FAILED;
            case RETRYABLE_FAILURE -> Phase.RETRYABLE_FAILED;
          };
      default -> resource.getPhase();
    };
  }

  private static AttemptReport.Builder failure(Resource resource, Phase phase) {
    AgentError error = resource.getAgentError();
    ErrorKind kind = error.getOrigin() == ErrorKind.SYSTEM ? ErrorKind.SYSTEM : ErrorKind.USER;
    String code = error.getCode().isEmpty() ? TASK_FAILED : error.getCode();
    String message =
        resource.getMessage().isEmpty()
            ? "The agent reported " + phase + " and no message"
            : resource.getMessage();
    // NON_RECOVERABLE is also what an unset kind reads as, so it cannot overrule the phase.
    return TaskReports.failed(kind, code, message)
        .setAbortedElsewhere(phase == Phase.ABORTED)
        .setRecoverable(
            phase == Phase.RETRYABLE_FAILED || error.getKind() == AgentError.Kind.RECOVERABLE);
  }
}
