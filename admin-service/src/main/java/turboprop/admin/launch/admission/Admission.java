package turboprop.admin.launch.admission;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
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
import turboprop.admin.base.outbox.Chore;
import turboprop.admin.base.outbox.Outbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.placement.Candidates;
import turboprop.admin.launch.store.ExecutionRow;
import turboprop.admin.launch.store.LaunchTable;
import turboprop.admin.launch.store.Launched;
import turboprop.state.v1.Demand;

/**
 * Starts waiting executions as soon as there is room.
 *
 * <p>Every execution that a limit applies to is stored as waiting, and placed only by a round.
 * Rounds hold one lock that all replicas share, so limits are exact and nobody jumps the queue.
 * Whoever commits something that may let a waiter start calls {@link #nudge} afterwards.
 */
@Singleton
public class Admission {
  private static final Duration SAFETY_NET = Duration.ofSeconds(2);

  private final Pool pool;
  private final Outbox outbox;
  private final Clusters clusters;
  private final AdmissionLimits limits;
  private final Timer waits;

  private final Chore rounds = new Chore("admit waiting executions", this::admit);

  /**
   * Where an execution stands in the queue.
   *
   * @param position from 1, among those that wait for the same thing
   */
  public record Standing(long position, String waitingFor, Candidates candidates) {}

  Admission(
      @ReactiveDataSource("admin") Pool pool,
      Outbox outbox,
      Clusters clusters,
      AdmissionLimits limits,
      MeterRegistry meters) {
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
  }

  void start(@Observes StartupEvent event, Vertx vertx) {
    clusters.onRecovery(this::nudge);
    rounds.repeat(vertx, SAFETY_NET);
  }

  void stop(@Observes ShutdownEvent event) {
    rounds.stop();
  }

  public void nudge() {
    rounds.nudge();
  }

  public Uni<Standing> standing(ExecutionRow waiter) {
    Demand demand = waiter.launched().demand();
    return room(pool)
        .chain(
            room ->
                QueueTable.ahead(pool, waiter.id()).map(ahead -> standing(demand, room, ahead)));
  }

  private static Standing standing(Demand demand, Room room, Map<Demand, Long> ahead) {
    Obstacle obstacle = room.obstacleOrTurn(demand);
    long rivals =
        ahead.entrySet().stream()
            .filter(lane -> obstacle.holdsUp().test(lane.getKey()))
            .mapToLong(Map.Entry::getValue)
            .sum();
    return new Standing(rivals + 1, obstacle.waitingFor(), room.candidates(demand));
  }

  private Uni<Void> admit() {
    if (!clusters.isInformed()) {
      return Uni.createFrom().voidItem();
    }
    return QueueTable.anyoneWaits(pool)
        .chain(any -> any ? outbox.transact(this::round) : Uni.createFrom().voidItem());
  }

  private Uni<Void> round(Transaction transaction) {
    SqlClient sql = transaction.sql();
    return QueueTable.lock(sql)
        .chain(() -> room(sql))
        .chain(
            room ->
                QueueTable.fronts(sql)
                    .chain(fronts -> carryOut(transaction, Round.of(fronts, room), room)));
  }

  Uni<Room> room(SqlClient sql) {
    return clusters
        .availability(sql)
        .map(availability -> new Room(limits, availability))
        .call(room -> QueueTable.occupants(sql).invoke(occupants -> occupants.forEach(room::take)));
  }

  private Uni<Void> carryOut(Transaction transaction, Round round, Room room) {
    SqlClient sql = transaction.sql();
    return QueueTable.unannounced(sql)
        .chain(
            newcomers -> {
              List<Long> ids = new ArrayList<>(newcomers);
              ids.addAll(round.admitted().keySet());
              if (round.cutShort() || newcomers.size() == QueueTable.MAX_UNANNOUNCED) {
                transaction.afterCommit(this::nudge);
              }
              return LaunchTable.lockUnfinished(sql, ids);
            })
        .chain(rows -> settle(transaction, rows, round, room));
  }

  /** Hands the admitted to their clusters, and has each newcomer that must wait say why. */
  private Uni<Void> settle(
      Transaction transaction, List<ExecutionRow> rows, Round round, Room room) {
    Instant now = Instant.now();
    Map<Long, Launched> changed = new LinkedHashMap<>();
    for (ExecutionRow row :
        rows.stream().sorted(Comparator.comparing(each -> each.launched().deadline())).toList()) {
      Candidates candidates = round.admitted().get(row.id());
      if (!row.isWaiting()) {
        // It was terminated during the round, which may have left a place unused.
        transaction.afterCommit(this::nudge);
      } else if (candidates != null) {
        changed.put(
            row.id(), accept(transaction, row.launched().placedAmong(candidates, now), now));
      } else {
        announce(transaction, row.launched(), room)
            .ifPresent(queued -> changed.put(row.id(), queued));
      }
    }
    return LaunchTable.update(transaction.sql(), changed, now);
  }

  private Launched accept(Transaction transaction, Launched placed, Instant now) {
    placed.acceptance(now).forEach(transaction::announce);
    transaction.afterCommit(() -> waits.record(Duration.between(placed.acceptedAt(), now)));

    return placed;
  }

  /** Empty if nothing stands in its way: then the next round admits it. */
  private static Optional<Launched> announce(
      Transaction transaction, Launched newcomer, Room room) {
    Optional<Launched> queued =
        room.obstacle(newcomer.demand())
            .map(obstacle -> newcomer.queued("Waiting for " + obstacle.waitingFor()));
    queued.ifPresent(launched -> launched.unconfirmedPrelude().forEach(transaction::announce));
    return queued;
  }
}
