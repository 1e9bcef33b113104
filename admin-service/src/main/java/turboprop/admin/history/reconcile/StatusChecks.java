package turboprop.admin.history.reconcile;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jboss.logging.Logger;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;

/**
 * Checks the unfinished executions in turn, for as long as they are unfinished. So a check needs no
 * outbox: the next one makes up for it. Every replica runs its own rounds.
 */
@Singleton
public class StatusChecks {
  private static final Logger LOG = Logger.getLogger(StatusChecks.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  /** In no fixed order, so that a replica that often restarts still comes to them all. */
  private static final String DUE =
      """
      select array(
        select id from admin.executions
        where not ended and (cluster = any($1) or (cluster = '' and last_sequence < own_sequence))
          and (missed_from > 0 or coalesce(admitted_at, created_at) < now() - interval '20 seconds')
        order by random())
      """;

  private final Pool pool;
  private final Publisher publisher;
  private final Clusters clusters;
  private final Duration retention;
  private final StatusCheckRounds rounds = new StatusCheckRounds();
  private final BackgroundJob sweeps =
      new BackgroundJob("check unfinished executions", this::sweep);

  StatusChecks(
      @ReactiveDataSource("admin") Pool pool,
      Publisher publisher,
      Clusters clusters,
      PlatformSettings platform) {
    this.pool = pool;
    this.publisher = publisher;
    this.clusters = clusters;
    this.retention = platform.retention();
  }

  void start(@Observes StartupEvent event, Vertx vertx) {
    sweeps.repeat(vertx, INTERVAL);
  }

  void stop(@Observes ShutdownEvent event) {
    sweeps.stop();
  }

  /** A loss seldom hits one execution only, so checks go faster for a while. */
  public void noteLoss() {
    rounds.noteLoss(Instant.now());
  }

  private Uni<Void> sweep() {
    Instant now = Instant.now();
    if (!clusters.isInformed() || !rounds.isNextDue(now)) {
      return check(rounds.take(now));
    }
    return pool.preparedQuery(DUE)
        .execute(Tuple.tuple().addArrayOfString(clusters.takingChecks().toArray(String[]::new)))
        .invoke(rows -> rounds.begin(List.of(rows.iterator().next().getArrayOfLongs(0)), now))
        .chain(() -> check(rounds.take(now)));
  }

  Uni<Void> check(List<Long> executions) {
    if (executions.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    Instant now = Instant.now();
    return pool.preparedQuery(UnfinishedExecution.BY_IDS)
        .execute(Tuple.tuple().addArrayOfLong(executions.toArray(Long[]::new)))
        .chain(rows -> send(rows, now));
  }

  /** Admin's own transitions must be in Kafka before a cluster carries on their numbering. */
  private Uni<Void> send(RowSet<Row> rows, Instant now) {
    List<String> reachable = clusters.takingChecks();
    Map<Boolean, List<Outgoing>> byUrgency =
        Stored.all(rows, row -> recordsFor(row, reachable, now)).stream()
            .flatMap(List::stream)
            .collect(
                Collectors.partitioningBy(record -> record.getTopic().equals(Topics.TRANSITIONS)));
    return publisher
        .send(byUrgency.getOrDefault(true, List.of()))
        .chain(() -> publisher.send(byUrgency.getOrDefault(false, List.of())));
  }

  private List<Outgoing> recordsFor(Row row, List<String> reachable, Instant now) {
    String cluster = row.getString("cluster");
    if (!cluster.isEmpty() && !reachable.contains(cluster)) {
      return List.of();
    }
    try {
      return new UnfinishedExecution(row).records(now, retention);
    } catch (IllegalStateException | IllegalArgumentException e) {
      LOG.warnf("Cannot check execution %d: %s", row.getLong("id"), e.getMessage());
      return List.of();
    }
  }
}
