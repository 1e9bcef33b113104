package turboprop.admin.launch.cluster;

import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.common.annotation.Identifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import jakarta.interceptor.Interceptor;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.placement.Topology;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.topic.TopicSetup;
import turboprop.v1.Cluster;
import turboprop.v1.InstanceStatus;
import turboprop.v1.Stall;

/**
 * The state of every cluster. An operator's orders to drain or abandon one are read from the
 * database for each decision, so they apply on every replica at once.
 */
@Singleton
public class Clusters {
  /** An SQL expression to embed in a larger query. Pass its value to {@link #availability}. */
  public static final String ORDERS =
      "array(select cluster || '=' || standing from admin.cluster_orders)";

  private static final String ORDER =
      """
      insert into admin.cluster_orders values ($1, $2)
      on conflict (cluster) do update set standing = excluded.standing
      """;

  private final Topology topology;
  private final LiveInstances instances = new LiveInstances();
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final HeartbeatReader reader;

  Clusters(Topology topology, @Identifier("default-kafka-broker") Map<String, Object> broker) {
    this.topology = topology;
    this.reader = new HeartbeatReader(broker, instances, () -> listeners.forEach(Runnable::run));
  }

  void start(
      @Observes @Priority(Interceptor.Priority.PLATFORM_BEFORE + 1) StartupEvent event,
      TopicSetup topics,
      PlatformSettings platform) {
    topology.clusters().stream()
        .filter(cluster -> !cluster.equals(platform.cluster()))
        .forEach(topics::ensureCluster);
    reader.start();
  }

  void stop(@Observes ShutdownEvent event) {
    reader.stop();
  }

  /** False until the heartbeats have been read at start-up. Until then, no cluster takes work. */
  public boolean isInformed() {
    return reader.isCaughtUp();
  }

  /** The listener is told when a cluster may have become able to take work. It must not block. */
  public void onRecovery(Runnable listener) {
    listeners.add(listener);
  }

  public Uni<Availability> availability(SqlClient sql) {
    return Statements.one(sql, "select " + ORDERS)
        .map(row -> availability(row.getArrayOfStrings(0)));
  }

  /** Takes the value of {@link #ORDERS}. */
  public Availability availability(String[] orders) {
    Instant now = Instant.now();
    Map<String, String> outages = new HashMap<>();
    for (String cluster : topology.clusters()) {
      Optional<String> outage =
          isInformed() ? instances.outage(cluster, now) : Optional.of("is yet to be heard from");
      outage.ifPresent(lack -> outages.put(cluster, lack));
    }
    return new Availability(
        topology,
        Arrays.stream(orders)
            .map(order -> order.split("="))
            .collect(Collectors.toMap(order -> order[0], order -> Cluster.State.valueOf(order[1]))),
        outages);
  }

  /** The clusters that are up, and whose instances are all new enough to read a status check. */
  public List<String> takingChecks() {
    Instant now = Instant.now();
    List<String> older =
        Stream.of(InstanceStatus.Service.PROPELLER, InstanceStatus.Service.GATEWAY)
            .flatMap(service -> instances.alive(service, now).stream())
            .filter(instance -> !instance.getTakesChecks())
            .map(InstanceStatus::getCluster)
            .toList();
    return topology.clusters().stream()
        .filter(cluster -> instances.outage(cluster, now).isEmpty() && !older.contains(cluster))
        .toList();
  }

  public List<InstanceStatus> alive(InstanceStatus.Service service) {
    return instances.alive(service, Instant.now());
  }

  public List<InstanceStatus> alive(InstanceStatus.Service service, String cluster) {
    return alive(service).stream().filter(status -> status.getCluster().equals(cluster)).toList();
  }

  /** What live propellers and gateways say that this execution waits for. */
  public List<Stall> stallsOf(String uid) {
    return Stream.of(InstanceStatus.Service.PROPELLER, InstanceStatus.Service.GATEWAY)
        .flatMap(service -> alive(service).stream())
        .flatMap(
            instance ->
                instance.getStallsList().stream()
                    .filter(stall -> stall.getExecutionUid().equals(uid))
                    .map(stall -> named(instance.getService(), stall)))
        .toList();
  }

  private static Stall named(InstanceStatus.Service service, Stall stall) {
    return stall.toBuilder().setService(service.name().toLowerCase(Locale.ROOT)).build();
  }

  public Optional<Instant> lastHeard(String cluster) {
    return instances.lastHeard(cluster);
  }

  /** The state is DRAINING or ABANDONED. */
  public Uni<Void> order(SqlClient sql, String cluster, Cluster.State state) {
    return Statements.run(sql, ORDER, cluster, state.name());
  }

  public Uni<List<String>> abandoned(SqlClient sql) {
    return Statements.list(
        sql,
        "select cluster from admin.cluster_orders where standing = 'ABANDONED'",
        row -> row.getString(0));
  }

  public Uni<Void> liftOrder(SqlClient sql, String cluster) {
    return Statements.run(sql, "delete from admin.cluster_orders where cluster = $1", cluster);
  }
}
