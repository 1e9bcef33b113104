package turboprop.admin.history.notification;

import flyteidl.admin.NotificationList;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import turboprop.admin.base.api.ApiHosts;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.machine.Records;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;

/**
 * Queues notices in the transaction that ends their execution, which happens once, and has any
 * replica deliver them. Without a receiver in the settings it does nothing at all.
 */
@Startup
@Singleton
public class Notifier {
  private static final Duration HOUSEKEEPING = Duration.ofSeconds(5);
  private static final Duration TIME_TO_STOP = Duration.ofSeconds(2);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(10);

  private final NotificationSettings settings;
  private final NoticeComposer composer;
  private final NoticeTable table;
  private final DeliveryMetrics deliveries;

  private final List<DeliveryWorker> workers = new ArrayList<>();

  Notifier(
      Configuration configuration,
      @ReactiveDataSource("admin") Pool pool,
      Vertx vertx,
      MeterRegistry metrics,
      BackgroundJobs jobs) {
    this.settings = NotificationSettings.read(configuration);
    this.composer = new NoticeComposer(settings, ApiHosts.read(configuration).publicUrl());
    this.table = new NoticeTable(pool);
    this.deliveries = new DeliveryMetrics(metrics);

    Duration timeout = settings.timeout();
    Map<String, NoticeReceiver> receivers = new LinkedHashMap<>();
    settings
        .mail()
        .ifPresent(
            mail -> receivers.put(MailSettings.RECEIVER, new MailServer(vertx, mail, timeout)));
    settings
        .webhooks()
        .forEach(hook -> receivers.put(hook.receiver(), new Webhook(vertx, hook, timeout)));
    receivers.forEach(
        (name, receiver) ->
            workers.add(new DeliveryWorker(name, receiver, settings, table, deliveries, jobs)));
    if (!settings.isOff()) {
      jobs.every(HOUSEKEEPING, "tend the notifications", this::expireAndCount);
    }
  }

  /** An attempt that is cut off is made again, so those in flight get a moment to finish. */
  void stop(@Observes ShutdownEvent event) {

    long deadline = System.nanoTime() + TIME_TO_STOP.toNanos();
    while (!workers.stream().allMatch(DeliveryWorker::isIdle) && System.nanoTime() - deadline < 0) {
      LockSupport.parkNanos(POLL_INTERVAL.toNanos());
    }
  }

  /** Takes the last transitions of the executions that this transaction ends. */
  public Uni<Void> queue(Transaction transaction, List<Transition> outcomes) {
    if (settings.isOff() || outcomes.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return Columns.of(outcomes)
        .texts(outcome -> outcome.getExecution().getRef().getUid())
        .query(transaction.sql(), ExecutionProgressSql.NOTIFICATIONS)
        .map(rows -> compose(transaction, outcomes, rows))
        .chain(new NoticeTable(transaction.sql())::add);
  }

  private List<Notice> compose(Transaction transaction, List<Transition> outcomes, List<Row> rows) {
    Map<String, NotificationList> byExecution = new HashMap<>();
    for (Row row : rows) {
      byExecution.put(
          row.getString("uid"), Stored.message(row, "notifications", NotificationList.parser()));
    }
    List<Notice> notices = new ArrayList<>();
    for (Transition outcome : outcomes) {
      ExecutionRef execution = outcome.getExecution().getRef();
      NotificationList requested =
          byExecution.getOrDefault(execution.getUid(), NotificationList.getDefaultInstance());
      NoticeComposer.Composed composed =
          composer.compose(outcome, requested.getNotificationsList());
      notices.addAll(composed.notices());
      transaction.afterCommit(
          () -> deliveries.refused(Records.key(execution.getId()), composed.refused()));
    }
    for (DeliveryWorker worker : workers) {
      if (notices.stream().anyMatch(notice -> notice.receiver().equals(worker.name()))) {
        transaction.afterCommit(worker::nudge);
      }
    }
    return notices;
  }

  private Uni<Void> expireAndCount() {
    return table
        .expire(settings.giveUpAfter())
        .invoke(expired -> expired.forEach(entry -> deliveries.dropped(entry, entry.lastError())))
        .repeat()
        .whilst(expired -> expired.size() == NoticeTable.EXPIRY_BATCH)
        .collect()
        .last()
        .chain(table::countByReceiver)
        .invoke(
            counts ->
                workers.forEach(
                    worker -> worker.showPending(counts.getOrDefault(worker.name(), 0L))))
        .replaceWithVoid();
  }
}
