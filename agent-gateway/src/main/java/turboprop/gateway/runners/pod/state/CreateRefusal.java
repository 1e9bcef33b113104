package turboprop.gateway.runners.pod.state;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import turboprop.gateway.core.task.TaskReports;
import turboprop.v1.AttemptReport;

/**
 * Why the API server did not create a pod.
 *
 * @param report progress if the remedy is to wait, and otherwise the failure
 */
public record CreateRefusal(Remedy remedy, AttemptReport report) {
  public enum Remedy {
    /** The pod exists already. */
    ADOPT,
    AWAIT_QUOTA,
    /** The API server, or a webhook, is away. */
    RETRY,
    /**
     * A new namespace gets its accounts and roles only after a moment, and so does an API server
     * that has just started.
     */
    RETRY_BRIEFLY,
    NONE
  }

  private static final Pattern EXCEEDED =
      Pattern.compile("exceeded quota: .*requested: (\\S+), used: .*limited: (\\S+)");

  /** A code that is not positive means that there was no answer. */
  public static boolean mayPass(int code) {
    return code <= 0 || code == 401 || code == 408 || code == 409 || code == 429 || code >= 500;
  }

  public static CreateRefusal of(int code, String reason, String message) {
    if (reason.equals("AlreadyExists")) {
      return new CreateRefusal(Remedy.ADOPT, TaskReports.progress(Phase.QUEUED, message));
    }
    if (mayPass(code)) {
      return new CreateRefusal(
          Remedy.RETRY, TaskReports.progress(Phase.QUEUED, "Waiting for Kubernetes: " + message));
    }
    String refused = "Kubernetes refused the pod: " + message;
    if (code == 404) {
      return new CreateRefusal(
          Remedy.NONE, TaskReports.retryableSystemFailure("NamespaceNotFound", refused));
    }
    if (code != 403) {
      return new CreateRefusal(
          Remedy.NONE, TaskReports.permanentUserFailure("BadTaskFormat", refused));
    }
    Matcher exceeded = EXCEEDED.matcher(message);
    if (exceeded.find() && canNeverFit(amounts(exceeded.group(1)), amounts(exceeded.group(2)))) {
      return new CreateRefusal(
          Remedy.NONE, TaskReports.permanentUserFailure("ResourceRequestsExceedLimits", refused));
    }
    if (message.contains("exceeded quota") || message.contains("status unknown for quota")) {
      // Leaves out the pod's name and the figures, so that the reason is the same on each try.
      String quota = message.replaceFirst("(?s).*?quota: ([^,\\s]+).*", "$1");
      return new CreateRefusal(
          Remedy.AWAIT_QUOTA,
          TaskReports.progress(
              Phase.WAITING_FOR_RESOURCES, "Waiting for room in the resource quota " + quota));
    }
    if (message.contains("cannot create resource") || message.contains("not yet ready")) {
      return new CreateRefusal(
          Remedy.RETRY_BRIEFLY, TaskReports.retryableSystemFailure("RuntimeFailure", refused));
    }
    return new CreateRefusal(
        message.contains("error looking up service account") ? Remedy.RETRY_BRIEFLY : Remedy.NONE,
        TaskReports.retryableUserFailure("RuntimeFailure", refused));
  }

  private static boolean canNeverFit(
      Map<String, BigDecimal> requested, Map<String, BigDecimal> limits) {
    return requested.entrySet().stream()
        .anyMatch(
            ask -> ask.getValue().compareTo(limits.getOrDefault(ask.getKey(), ask.getValue())) > 0);
  }

  private static Map<String, BigDecimal> amounts(String list) {
    Map<String, BigDecimal> amounts = new HashMap<>();
    for (String entry : list.split(",")) {
      String[] parts = entry.split("=");
      if (parts.length == 2 && parts[1].matches("[\\d.]{1,30}([numkMGTPE]|[KMGTPE]i|e\\d\\d?)?")) {
        amounts.put(parts[0], new Quantity(parts[1]).getNumericalAmount());
      }
    }
    return amounts;
  }
}
