package turboprop.admin.launch.admission;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.launch.admission.AdmissionCapacity.WaitReason;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.placement.Candidates;
import turboprop.admin.store.ExecutionQueueSql;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.LaunchedExecution;
import turboprop.state.v1.Demand;

/**
 * Starts waiting executions as soon as their limits allow. Every execution that a limit applies to
 * is stored as waiting, and only an {@link AdmissionRound} starts it. All replicas' rounds share
 * one lock, so limits are exact and the order is kept. Call {@link #nudge} after committing
 * anything that may let an execution start.
 */
@Singleton
public class AdmissionQueue {
  private static final Duration INTERVAL = Duration.ofSeconds(2);

  private final Pool pool;
  private final AdminOutbox outbox;
  private final Clusters clusters;
  private final AdmissionLimits limits;
  private final Timer waits;

  private final BackgroundJob rounds;

  /** An execution's position, from 1, among those that wait for the same thing. */
  public record QueuePosition(long position, String waitingFor, Candidates candidates) {}

  AdmissionQueue(
      @ReactiveDataSource("admin") Pool pool,
      AdminOutbox outbox,
      Clusters clusters,
      AdmissionLimits limits,
      MeterRegistry meters,
      BackgroundJobs jobs) {
    this.pool = pool;
    this.outbox = outbox;
    this.clusters = clusters;
    this.limits = limits;
    this.waits =
        Timer.builder("turboprop.admin.admission_wait")
            .publishPercentileHistogram()
            .maximumExpectedValue(Duration.ofDays(1))
            .minimumExpectedValue(Duration.ofMillis(100))
            .register(meters);
    this.rounds = jobs.every(INTERVAL, "admit waiting executions", this::admit);
  }

  void start(@Observes StartupEvent event) {
    clusters.onRecovery(this::nudge);
  }

  public void nudge() {
    rounds.nudge();
  }

  public Uni<QueuePosition> position(ExecutionRow waiter) {
    Demand demand = waiter.launched().demand();
    return capacity(pool)
        .chain(
            capacity ->
                QueueReader.ahead(pool, waiter.id())
                    .map(ahead -> position(demand, capacity, ahead)));
  }

  private static QueuePosition position(
      Demand demand, AdmissionCapacity capacity, Map<Demand, Long> ahead) {
    WaitReason waitReason = capacity.waitReasonOrTurn(demand);
    long rivals =
        ahead.entrySet().stream()
            .filter(lane -> waitReason.holdsUp().test(lane.getKey()))
            .mapToLong(Map.Entry::getValue)
            .sum();
    return new QueuePosition(rivals + 1, waitReason.waitingFor(), capacity.candidates(demand));
  }

  private Uni<Void> admit() {
    if (!clusters.isInformed()) {
      return Uni.createFrom().voidItem();
    }
    return Statements.first(pool, ExecutionQueueSql.ANY_WAITING)
        .chain(any -> any.isPresent() ? outbox.transact(this::round) : Uni.createFrom().voidItem());
  }

  private Uni<Void> round(Transaction transaction) {
    SqlClient sql = transaction.sql();
    return Statements.run(sql, ExecutionQueueSql.LOCK)
        .chain(() -> capacity(sql))
        .chain(
            capacity ->
                QueueReader.fronts(sql)
                    .chain(
                        fronts ->
                            carryOut(transaction, AdmissionRound.of(fronts, capacity), capacity)));
  }

  Uni<AdmissionCapacity> capacity(SqlClient sql) {
    return clusters
        .availability(sql)
        .map(availability -> new AdmissionCapacity(limits, availability))
        .call(
            capacity ->
                QueueReader.occupants(sql).invoke(occupants -> occupants.forEach(capacity::take)));
  }

  private Uni<Void> carryOut(
      Transaction transaction, AdmissionRound round, AdmissionCapacity capacity) {
    SqlClient sql = transaction.sql();
    return Statements.list(sql, ExecutionQueueSql.UNANNOUNCED, row -> row.getLong(0))
        .chain(
            newcomers -> {
              List<Long> ids = new ArrayList<>(newcomers);
              ids.addAll(round.admitted().keySet());
              if (round.cutShort() || newcomers.size() == ExecutionQueueSql.MAX_UNANNOUNCED) {
                transaction.afterCommit(this::nudge);
              }
              return ExecutionTable.lockUnfinished(sql, ids);
            })
        .chain(rows -> settle(transaction, rows, round, capacity));
  }

  /** Sends admitted executions to their clusters, and records new waiting ones as QUEUED. */
  private Uni<Void> settle(
      Transaction transaction,
      List<ExecutionRow> rows,
      AdmissionRound round,
      AdmissionCapacity capacity) {
    Instant now = Instant.now();
    Map<Long, LaunchedExecution> changed = new LinkedHashMap<>();
    for (ExecutionRow row :
        rows.stream().sorted(Comparator.comparing(each -> each.launched().deadline())).toList()) {
      Candidates candidates = round.admitted().get(row.id());
      if (!row.isWaiting()) {
        // It was terminated during the round, which may have left a place unused.
        transaction.afterCommit(this::nudge);
      } else if (candidates != null) {
        changed.put(row.id(), accept(transaction, candidates.place(row.launched(), now), now));
      } else {
        // Without a reason to wait, the next round admits it.
        Optional<WaitReason> reason = capacity.waitReason(row.launched().demand());
        if (reason.isPresent()) {
          LaunchedExecution queued =
              row.launched().queued("Waiting for " + reason.get().waitingFor());
          queued.unconfirmedPrelude().forEach(transaction::announce);
          changed.put(row.id(), queued);
        }
      }
    }
    return ExecutionTable.update(transaction.sql(), changed, now);
  }

  private LaunchedExecution accept(Transaction transaction, LaunchedExecution placed, Instant now) {
    placed.acceptance(now).forEach(transaction::announce);
    transaction.afterCommit(() -> waits.record(Duration.between(placed.acceptedAt(), now)));

    return placed;
  }
}
