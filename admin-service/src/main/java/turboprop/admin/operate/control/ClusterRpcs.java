package turboprop.admin.operate.control;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.launch.admission.AdmissionLimits;
import turboprop.admin.launch.admission.AdmissionQueue;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.placement.Topology;
import turboprop.admin.store.ExecutionQueueSql;
import turboprop.v1.Cluster;
import turboprop.v1.GetComputeRequest;
import turboprop.v1.GetComputeResponse;
import turboprop.v1.InstanceStatus;
import turboprop.v1.ListAgentDeploymentsRequest;
import turboprop.v1.ListAgentDeploymentsResponse;
import turboprop.v1.ListClustersRequest;
import turboprop.v1.ListClustersResponse;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;
import turboprop.v1.SlotUsage;
import turboprop.v1.UpdateClusterRequest;
import turboprop.v1.UpdateClusterResponse;
import turboprop.workflow.Times;

/** The calls behind {@code turboprop clusters} and {@code turboprop agents}. */
@Singleton
@Typed(RpcProvider.class)
final class ClusterRpcs extends TurbopropServiceImplBase implements RpcProvider {

  private final Pool pool;
  private final Topology topology;
  private final AdmissionLimits limits;
  private final Clusters clusters;
  private final AdmissionQueue admission;
  private final Abandonment abandonment;

  ClusterRpcs(
      @ReactiveDataSource("admin") Pool pool,
      Topology topology,
      AdmissionLimits limits,
      Clusters clusters,
      AdmissionQueue admission,
      Abandonment abandonment) {
    this.pool = pool;
    this.topology = topology;
    this.limits = limits;
    this.clusters = clusters;
    this.admission = admission;
    this.abandonment = abandonment;
  }

  @Override
  public Uni<ListClustersResponse> listClusters(ListClustersRequest request) {
    return describe(topology.clusters())
        .map(all -> ListClustersResponse.newBuilder().addAllClusters(all).build());
  }

  @Override
  public Uni<ListAgentDeploymentsResponse> listAgentDeployments(
      ListAgentDeploymentsRequest request) {
    var reply = ListAgentDeploymentsResponse.newBuilder();
    reply.addAllGateways(clusters.alive(InstanceStatus.Service.GATEWAY));
    return Uni.createFrom().item(reply.build());
  }

  @Override
  public Uni<GetComputeResponse> getCompute(GetComputeRequest request) {
    return Uni.createFrom().item(this::compute);
  }

  /** Clients may skip building an image only if all clusters' gateways build environments. */
  private GetComputeResponse compute() {
    List<InstanceStatus> gateways = clusters.alive(InstanceStatus.Service.GATEWAY);
    boolean allClustersSay =
        gateways.stream().map(InstanceStatus::getCluster).toList().containsAll(topology.clusters());
    return GetComputeResponse.newBuilder()
        .setBuildsEnvironments(
            allClustersSay && gateways.stream().allMatch(InstanceStatus::getBuildsEnvironments))
        .build();
  }

  @Override
  public Uni<UpdateClusterResponse> updateCluster(UpdateClusterRequest request) {
    String id = known(request.getId());
    var reply = UpdateClusterResponse.newBuilder();
    return get(id)
        .chain(cluster -> apply(request.getAction(), cluster))
        .invoke(reply::setEndedExecutions)
        .chain(() -> get(id))
        .map(cluster -> reply.setCluster(cluster).build());
  }

  /** Yields the number of executions that the action has ended. */
  private Uni<Long> apply(UpdateClusterRequest.Action action, Cluster cluster) {
    String id = cluster.getId();
    return switch (action) {
      case DRAIN -> clusters.order(pool, id, Cluster.State.DRAINING).replaceWith(0L);
      case RESUME -> clusters.liftOrder(pool, id).invoke(admission::nudge).replaceWith(0L);
      case ABANDON -> {
        if (cluster.getState() == Cluster.State.HEALTHY || !clusters.isInformed()) {
          throw new FailedPrecondition(
              "Cannot abandon cluster %s: it is not known to be down. To abandon it anyway, drain it first"
                  .formatted(id));
        }
        yield clusters.order(pool, id, Cluster.State.ABANDONED).chain(abandonment::endAll);
      }
      case ACTION_UNSPECIFIED, UNRECOGNIZED ->
          throw new InvalidRequest(
              "Cannot update cluster %s: the action must be DRAIN, RESUME or ABANDON"
                  .formatted(id));
    };
  }

  private String known(String id) {
    try {
      return topology.knownCluster(id);
    } catch (IllegalArgumentException e) {
      throw new NotFound("Cannot update the cluster: " + e.getMessage());
    }
  }

  private Uni<Cluster> get(String id) {
    return describe(List.of(id)).map(all -> all.get(0));
  }

  private Uni<List<Cluster>> describe(Collection<String> ids) {
    return Statements.counts(pool, ExecutionQueueSql.COUNT_BY_CLUSTER)
        .chain(
            load ->
                clusters
                    .availability(pool)
                    .map(now -> ids.stream().map(id -> describe(id, now, load)).toList()));
  }

  private Cluster describe(String id, Availability availability, Map<String, Long> load) {
    List<InstanceStatus> gateways = clusters.alive(InstanceStatus.Service.GATEWAY, id);
    List<SlotUsage> slots = gateways.stream().map(InstanceStatus::getSlots).toList();
    Cluster.Builder cluster =
        Cluster.newBuilder()
            .setId(id)
            .setState(availability.state(id))
            .addAllLabels(topology.labelsOf(id))
            .addAllPools(topology.poolsOf(id))
            .setPropellers(clusters.alive(InstanceStatus.Service.PROPELLER, id).size())
            .setGateways(gateways.size())
            .setRunningExecutions(load.getOrDefault(id, 0L))
            .addAllWarmPools(WarmPoolTotals.of(gateways))
            .setExecutionLimit(limits.ofCluster(id))
            .setSlots(
                SlotUsage.newBuilder()
                    .setTotal(slots.stream().mapToInt(SlotUsage::getTotal).sum())
                    .setUsed(slots.stream().mapToInt(SlotUsage::getUsed).sum())
                    .setWaiting(slots.stream().mapToInt(SlotUsage::getWaiting).sum()));
    clusters.lastHeard(id).map(Times::timestamp).ifPresent(cluster::setLastHeartbeat);
    return cluster.build();
  }
}
