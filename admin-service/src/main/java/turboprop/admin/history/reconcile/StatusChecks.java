package turboprop.admin.history.reconcile;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jboss.logging.Logger;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;

/**
 * Sends a status check for each unfinished execution in turn. Checks bypass the outbox, because the
 * next round repeats one that is lost. Every replica runs its own rounds.
 */
@Startup
@Singleton
public class StatusChecks {
  private static final Logger LOG = Logger.getLogger(StatusChecks.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  private final Pool pool;
  private final Publisher publisher;
  private final Clusters clusters;
  private final Duration retention;
  private final StatusCheckRounds rounds = new StatusCheckRounds();

  StatusChecks(
      @ReactiveDataSource("admin") Pool pool,
      Publisher publisher,
      Clusters clusters,
      PlatformSettings platform,
      BackgroundJobs jobs) {
    this.pool = pool;
    this.publisher = publisher;
    this.clusters = clusters;
    this.retention = platform.retention();
    jobs.every(INTERVAL, "check unfinished executions", this::sweep);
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
    return Statements.rows(pool, ExecutionProgressSql.DUE_FOR_CHECK, clusters.takingChecks())
        .invoke(rows -> rounds.begin(List.of(rows.get(0).getArrayOfLongs(0)), now))
        .chain(() -> check(rounds.take(now)));
  }

  Uni<Void> check(List<Long> executions) {
    if (executions.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    Instant now = Instant.now();
    return Statements.rows(pool, ExecutionProgressSql.STATUS, executions)
        .chain(rows -> send(rows, now));
  }

  /** Admin's own transitions must be in Kafka before a cluster carries on their numbering. */
  private Uni<Void> send(List<Row> rows, Instant now) {
    List<String> reachable = clusters.takingChecks();
    return AdminOutbox.sendTransitionsFirst(
        publisher, rows.stream().flatMap(row -> recordsFor(row, reachable, now).stream()).toList());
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
