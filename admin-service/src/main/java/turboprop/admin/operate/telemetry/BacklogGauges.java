package turboprop.admin.operate.telemetry;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.placement.Topology;
import turboprop.admin.store.ExecutionQueueSql;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.telemetry.GaugeSource;
import turboprop.runtime.topic.ConsumerLag;
import turboprop.state.v1.OutgoingBatch;
import turboprop.v1.Cluster;

/** Gauges of what waits in admin and of its clusters, which are the same on every replica. */
@Singleton
final class BacklogGauges {

  private static final List<Cluster.State> CLUSTER_STATES =
      List.of(
          Cluster.State.HEALTHY,
          Cluster.State.DOWN,
          Cluster.State.DRAINING,
          Cluster.State.DISABLED,
          Cluster.State.ABANDONED);

  private record Backlog(Row queue, Optional<OutgoingBatch> unsent, Availability clusters) {}

  private final Pool pool;
  private final AdminOutbox outbox;
  private final Clusters clusters;
  private final MeterRegistry meters;
  private final GaugeSource<Backlog> state = new GaugeSource<>(this::read);

  BacklogGauges(
      @ReactiveDataSource("admin") Pool pool,
      Clusters clusters,
      MeterRegistry meters,
      AdminOutbox outbox) {
    this.pool = pool;
    this.outbox = outbox;
    this.clusters = clusters;
    this.meters = meters;
  }

  void register(@Observes StartupEvent event, ConsumerLag lag, Topology topology) {
    lag.watchGroup("admin", Topics.TRANSITIONS, "turboprop.admin.transitions");
    Gauge.builder("turboprop.outbox.age.seconds", state.as(BacklogGauges::outboxAge))
        .tag("service", "admin")
        .register(meters);
    column("turboprop.admin.queue.executions", "waiting");
    column("turboprop.admin.queue.overdue", "overdue");
    column("turboprop.admin.queue.age.seconds", "longest_wait");
    topology.clusters().forEach(this::registerStates);
  }

  private void column(String gauge, String column) {
    Gauge.builder(gauge, state.as(backlog -> backlog.queue().getDouble(column))).register(meters);
  }

  private void registerStates(String cluster) {
    for (Cluster.State candidate : CLUSTER_STATES) {
      Gauge.builder(
              "turboprop.admin.cluster.state",
              state.as(backlog -> backlog.clusters().state(cluster) == candidate ? 1 : 0))
          .tags("cluster", cluster, "state", candidate.name().toLowerCase(Locale.ROOT))
          .register(meters);
    }
  }

  private Uni<Backlog> read() {
    return Uni.combine()
        .all()
        .unis(
            Statements.one(pool, ExecutionQueueSql.BACKLOG),
            outbox.oldest(),
            clusters.availability(pool))
        .with(Backlog::new);
  }

  private static double outboxAge(Backlog backlog) {
    return backlog
        .unsent()
        .flatMap(batch -> batch.getRecordsList().stream().findFirst())
        .map(record -> Stored.time(record.getTime()).toInstant().toEpochMilli())
        .map(since -> Math.max(0, Instant.now().toEpochMilli() - since) / 1000.0)
        .orElse(0.0);
  }
}
