package turboprop.admin.history.notification;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jboss.logging.Logger;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.history.notification.NoticeTable.QueuedNotice;

/**
 * Delivers one receiver's notices. Each worker has its own limit on attempts in flight, and an
 * attempt holds no database connection, so a receiver that hangs delays only its own notices.
 */
final class DeliveryWorker {
  static final int MAX_IN_FLIGHT = 8;

  private static final Logger LOG = Logger.getLogger(DeliveryWorker.class);
  private static final Duration ROUND = Duration.ofSeconds(1);
  private static final Duration TIME_TO_STORE_RESULT = Duration.ofSeconds(15);

  private final String name;
  private final NoticeReceiver receiver;
  private final NotificationSettings settings;
  private final NoticeTable table;
  private final DeliveryMetrics deliveries;
  private final AtomicLong pending;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final BackgroundJob rounds;
  private volatile boolean isClaiming;

  DeliveryWorker(
      String name,
      NoticeReceiver receiver,
      NotificationSettings settings,
      NoticeTable table,
      DeliveryMetrics deliveries,
      BackgroundJobs jobs) {
    this.name = name;
    this.receiver = receiver;
    this.settings = settings;
    this.table = table;
    this.deliveries = deliveries;
    this.pending = deliveries.open(name);
    this.rounds = jobs.every(ROUND, "look for notifications to send", this::round);
  }

  String name() {
    return name;
  }

  void nudge() {
    rounds.nudge();
  }

  boolean isIdle() {
    return !isClaiming && inFlight.get() == 0;
  }

  void showPending(long count) {
    pending.set(count);
  }

  private Uni<Void> round() {
    int free = MAX_IN_FLIGHT - inFlight.get();
    if (free <= 0) {
      return Uni.createFrom().voidItem();
    }
    isClaiming = true;
    return table
        .claim(name, free, attemptTimeout().plus(TIME_TO_STORE_RESULT), settings.giveUpAfter())
        .invoke(claimed -> claimed.forEach(this::attempt))
        .onTermination()
        .invoke(() -> isClaiming = false)
        .replaceWithVoid();
  }

  /** The time-out applies to connecting and to the answer, each by itself. */
  private Duration attemptTimeout() {
    return settings.timeout().multipliedBy(2);
  }

  private void attempt(QueuedNotice entry) {
    inFlight.incrementAndGet();
    Uni.createFrom()
        .completionStage(() -> receiver.deliver(entry.notice()).toCompletionStage())
        .ifNoItem()
        .after(attemptTimeout())
        .fail()
        .onItemOrFailure()
        .transformToUni(
            (sent, failure) -> failure == null ? delivered(entry) : failed(entry, failure))
        .onTermination()
        .invoke(inFlight::decrementAndGet)
        .subscribe()
        .with(
            noted -> nudge(),
            cause ->
                LOG.warnf("Cannot note an attempt at %s, and will repeat it: %s", name, cause));
  }

  private Uni<Void> delivered(QueuedNotice entry) {
    return table.remove(entry).invoke(() -> deliveries.delivered(entry.notice()));
  }

  private Uni<Void> failed(QueuedNotice entry, Throwable failure) {
    String message = failure.getMessage();
    String error =
        DeliveryMetrics.oneLine(message == null ? failure.getClass().getSimpleName() : message);
    if (failure instanceof NoticeReceiver.Rejected) {
      return table.remove(entry).invoke(() -> deliveries.dropped(entry, error));
    }
    return table
        .postpone(entry, settings.pauseAfter(entry.attempts()), error)
        .invoke(() -> deliveries.failed(entry, error));
  }
}
