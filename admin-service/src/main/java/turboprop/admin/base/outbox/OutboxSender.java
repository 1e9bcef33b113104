package turboprop.admin.base.outbox;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jboss.logging.Logger;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.OutgoingBatch;

/**
 * Sends committed outbox rows to Kafka, and then deletes them. Any replica sends a row again once
 * it is 5 seconds old, so a failure here only causes a delay.
 */
@Startup
@Singleton
class OutboxSender {
  private static final Logger LOG = Logger.getLogger(OutboxSender.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(1);
  private static final int MAX_IN_FLIGHT = 2000;
  private static final int SWEEP_ROWS = 200;

  private static final String DELETE = "delete from admin.outbox where id = any($1)";
  private static final String CLAIM =
      """
      update admin.outbox set due_at = now() + interval '5 seconds'
      where id in (select id from admin.outbox where due_at < now() and id <> all($1)
                   order by id limit $2 for update skip locked)
      returning id, records
      """;

  private final Pool pool;
  private final Publisher publisher;

  private final BackgroundJob rounds;
  private final Set<Long> inFlight = ConcurrentHashMap.newKeySet();
  private final Set<Long> acknowledged = ConcurrentHashMap.newKeySet();

  OutboxSender(@ReactiveDataSource("admin") Pool pool, Publisher publisher, BackgroundJobs jobs) {
    this.pool = pool;
    this.publisher = publisher;

    this.rounds = jobs.every(INTERVAL, "tend the outbox", this::round);
  }

  void stop(@Observes ShutdownEvent event) {
    deleteAcknowledged()
        .ifNoItem()
        .after(STOP_TIMEOUT)
        .fail()
        .onFailure()
        .recoverWithNull()
        .await()
        .indefinitely();
  }

  /** Sends the row's records, unless they are on their way already or too many rows are. */
  void deliver(long row, List<Outgoing> records) {
    if (inFlight.size() >= MAX_IN_FLIGHT || !inFlight.add(row)) {
      return;
    }
    AdminOutbox.sendTransitionsFirst(publisher, records)
        .invoke(() -> acknowledged.add(row))
        .onTermination()
        .invoke(() -> inFlight.remove(row))
        .subscribe()
        .with(
            sent -> {}, cause -> LOG.warnf("Cannot publish outbox row %d for now: %s", row, cause));
  }

  private Uni<Void> round() {
    return deleteAcknowledged().chain(this::sweep);
  }

  private Uni<Void> deleteAcknowledged() {
    List<Long> rows = List.copyOf(acknowledged);
    if (rows.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return Statements.rows(pool, DELETE, rows)
        .invoke(() -> rows.forEach(acknowledged::remove))
        .replaceWithVoid();
  }

  private Uni<Void> sweep() {
    int limit = Math.min(SWEEP_ROWS, MAX_IN_FLIGHT - inFlight.size());
    if (limit <= 0) {
      return Uni.createFrom().voidItem();
    }
    return Statements.rows(pool, CLAIM, inFlight, limit)
        .invoke(
            rows -> {
              rows.forEach(this::deliverAgain);
              if (rows.size() == SWEEP_ROWS) {
                rounds.nudge();
              }
            })
        .replaceWithVoid();
  }

  private void deliverAgain(Row row) {
    deliver(
        row.getLong("id"), Stored.message(row, "records", OutgoingBatch.parser()).getRecordsList());
  }
}
