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
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;
import turboprop.admin.base.api.MessageParser;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.rows.Statements;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.OutgoingBatch;

/**
 * Gets committed outbox rows to Kafka, and then out of the table. A row that is still there when it
 * falls due is sent again by whichever replica sees it first, so nothing here needs to succeed.
 */
@Startup
@Singleton
class OutboxSender {
  private static final Logger LOG = Logger.getLogger(OutboxSender.class);
  private static final Duration ROUND = Duration.ofSeconds(1);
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

    this.rounds = jobs.every(ROUND, "tend the outbox", this::round);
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

  /** Sends the transitions, and once they are acknowledged the rest. */
  void deliver(long row, List<Outgoing> records) {
    if (inFlight.size() >= MAX_IN_FLIGHT || !inFlight.add(row)) {
      return;
    }
    Map<Boolean, List<Outgoing>> byUrgency =
        records.stream()
            .collect(
                Collectors.partitioningBy(record -> record.getTopic().equals(Topics.TRANSITIONS)));
    publisher
        .send(byUrgency.getOrDefault(true, List.of()))
        .chain(() -> publisher.send(byUrgency.getOrDefault(false, List.of())))
        .invoke(() -> acknowledged.add(row))
        .eventually(
            () -> {
              inFlight.remove(row);
            })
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
    int room = Math.min(SWEEP_ROWS, MAX_IN_FLIGHT - inFlight.size());
    if (room <= 0) {
      return Uni.createFrom().voidItem();
    }
    return Statements.rows(pool, CLAIM, inFlight, room)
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
    byte[] stored = row.getBuffer("records").getBytes();
    deliver(
        row.getLong("id"),
        MessageParser.parseStored(OutgoingBatch.getDefaultInstance(), stored).getRecordsList());
  }
}
