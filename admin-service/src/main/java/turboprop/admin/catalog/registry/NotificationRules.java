package turboprop.admin.catalog.registry;

import flyteidl.admin.Notification;
import flyteidl.core.WorkflowExecution.Phase;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** What a notification must have, in a launch plan or in a request for an execution. */
public final class NotificationRules {
  private static final Set<Phase> FINAL_PHASES =
      EnumSet.of(Phase.SUCCEEDED, Phase.FAILED, Phase.ABORTED, Phase.TIMED_OUT);

  private NotificationRules() {}

  public static List<String> problems(List<Notification> notifications) {
    List<String> problems = new ArrayList<>();
    notifications.forEach(notification -> check(notification, problems));
    return problems;
  }

  private static void check(Notification notification, List<String> problems) {
    notification.getPhasesList().stream()
        .filter(phase -> !FINAL_PHASES.contains(phase))
        .forEach(
            phase ->
                problems.add(
                    "a notification's phases must be among %s, got %s"
                        .formatted(FINAL_PHASES, phase)));
    List<String> recipients =
        switch (notification.getTypeCase()) {
          case EMAIL -> notification.getEmail().getRecipientsEmailList();
          case PAGER_DUTY -> notification.getPagerDuty().getRecipientsEmailList();
          case SLACK -> notification.getSlack().getRecipientsEmailList();
          case TYPE_NOT_SET -> List.of();
        };
    if (recipients.isEmpty() || recipients.contains("")) {
      problems.add("a notification needs recipients, and none may be empty");
    }
  }
}
