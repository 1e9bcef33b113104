package turboprop.admin.history.notification;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jboss.logging.Logger;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.workflow.Text;

/** Tells the operator what becomes of notices, in the log and as metrics. */
record DeliveryMetrics(MeterRegistry metrics) {
  private static final Logger LOG = Logger.getLogger(DeliveryMetrics.class);
  private static final String PREFIX = "turboprop.admin.notifications.";
  private static final int MAX_LOGGED_CHARS = 500;

  /** Starts a receiver's series at zero, so that a rate sees its first event. Returns a gauge. */
  AtomicLong open(String receiver) {
    List.of("delivered", "failures", "dropped").forEach(name -> counter(name, receiver));
    metrics.counter(PREFIX + "refused");
    AtomicLong pending = new AtomicLong();
    metrics.gauge(PREFIX + "pending", Tags.of("receiver", receiver), pending);
    return pending;
  }

  void delivered(Notice notice) {
    counter("delivered", notice.receiver()).increment();
  }

  /** Only a notice's first failure is logged. */
  void failed(NoticeTable.QueuedNotice entry, String error) {
    counter("failures", entry.notice().receiver()).increment();
    if (entry.attempts() == 1) {
      ExecutionLog.about(
          entry.notice().execution(),
          () ->
              LOG.warnf("Cannot notify %s for now: %s", describe(entry.notice()), oneLine(error)));
    }
  }

  void dropped(NoticeTable.QueuedNotice entry, String error) {
    counter("dropped", entry.notice().receiver()).increment();
    ExecutionLog.about(
        entry.notice().execution(),
        () ->
            LOG.warnf(
                "Gave up notifying %s at attempt %s: %s",
                describe(entry.notice()), entry.attempts(), oneLine(error)));
  }

  void refused(String execution, List<String> recipients) {
    if (!recipients.isEmpty()) {
      metrics.counter(PREFIX + "refused").increment(recipients.size());
      ExecutionLog.about(
          execution,
          () ->
              LOG.warnf(
                  "Not notifying %s of execution %s: turboprop.notifications does not allow it",
                  oneLine(String.join(", ", recipients)), execution));
    }
  }

  private Counter counter(String name, String receiver) {
    return metrics.counter(PREFIX + name, "receiver", receiver);
  }

  private static String describe(Notice notice) {
    String who = notice.address().isEmpty() ? notice.receiver() : notice.address();
    return who + " of execution " + notice.execution();
  }

  static String oneLine(String text) {
    return Text.shorten(text, MAX_LOGGED_CHARS).replaceAll("\\p{Cc}+", " ");
  }
}
