package turboprop.admin.history.notification;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** Where notifications may go, and how long they are tried. The timeout is for one attempt. */
public record NotificationSettings(
    Optional<MailSettings> mail,
    List<WebhookSettings> webhooks,
    Duration timeout,
    Duration firstRetry,
    Duration giveUpAfter) {
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(15);
  private static final int MAX_DOUBLINGS = 20;

  public static NotificationSettings read(Configuration configuration) {
    Section own = configuration.section("turboprop.notifications");
    return new NotificationSettings(
        MailSettings.of(configuration.section("notifications.emailer"), own),
        own.sectionMap("webhooks").entrySet().stream()
            .map(hook -> WebhookSettings.of(hook.getKey(), hook.getValue()))
            .toList(),
        bounded(own, "timeout", Duration.ofSeconds(15), Duration.ofMinutes(5), "5m"),
        bounded(own, "firstRetry", Duration.ofSeconds(5), LONGEST_PAUSE, "15m"),
        bounded(own, "giveUpAfter", Duration.ofDays(1), Duration.ofDays(30), "30d"));
  }

  boolean isOff() {
    return mail.isEmpty() && webhooks.isEmpty();
  }

  Duration pauseAfter(int failures) {
    Duration pause = firstRetry.multipliedBy(1L << Math.min(failures - 1, MAX_DOUBLINGS));
    return pause.compareTo(LONGEST_PAUSE) < 0 ? pause : LONGEST_PAUSE;
  }

  private static Duration bounded(
      Section own, String key, Duration fallback, Duration most, String inWords) {
    Duration value = own.duration(key, fallback);
    if (value.compareTo(most) > 0 || value.toMillis() == 0) {
      throw own.invalid(key, "must be from 1ms to " + inWords);
    }
    return value;
  }
}
