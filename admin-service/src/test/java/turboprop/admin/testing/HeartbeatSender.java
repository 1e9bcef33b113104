package turboprop.admin.testing;

import static org.awaitility.Awaitility.await;

import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import turboprop.runtime.machine.Records;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;
import turboprop.v1.Cluster;
import turboprop.v1.InstanceStatus;
import turboprop.v1.ListClustersRequest;
import turboprop.v1.SlotUsage;
import turboprop.workflow.Times;

/** Sends a cluster's heartbeats. Without them its executions wait in admin. */
@Singleton
public class HeartbeatSender {
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  private final Publisher publisher;
  private final AdminClient client;

  HeartbeatSender(Publisher publisher, AdminClient client) {
    this.publisher = publisher;
    this.client = client;
  }

  /** Returns once admin sees a propeller and a gateway, which then stay for a day. */
  public void up(String cluster) {
    beat(cluster, 1, false);
  }

  /** As {@link #up}, and admin checks the cluster's executions until the next heartbeat. */
  public void upAndTakingChecks(String cluster) {
    beat(cluster, 1, true);
  }

  public void down(String cluster) {
    beat(cluster, 0, false);
  }

  public Cluster describe(String cluster) {
    return client
        .turboprop()
        .listClusters(ListClustersRequest.getDefaultInstance())
        .getClustersList()
        .stream()
        .filter(each -> each.getId().equals(cluster))
        .findFirst()
        .orElseThrow();
  }

  private void beat(String cluster, int alive, boolean takesChecks) {
    publisher
        .send(
            List.of(
                status(cluster, InstanceStatus.Service.PROPELLER, alive, takesChecks),
                status(cluster, InstanceStatus.Service.GATEWAY, alive, takesChecks)))
        .await()
        .atMost(TIMEOUT);
    await()
        .atMost(TIMEOUT)
        .pollDelay(Duration.ZERO)
        .until(
            () -> describe(cluster),
            seen ->
                seen.getGateways() == alive
                    && (seen.getState() != Cluster.State.DOWN || alive == 0));
  }

  private static Outgoing status(
      String cluster, InstanceStatus.Service service, int alive, boolean takesChecks) {
    return Records.of(
        InstanceStatus.newBuilder()
            .setCluster(cluster)
            .setService(service)
            .setInstance("test")
            .setSentAt(Times.timestamp(Instant.now()))
            .setInterval(Times.proto(Duration.ofDays(1)))
            .setLeaving(alive == 0)
            .setTakesChecks(takesChecks)
            .setSlots(SlotUsage.newBuilder().setTotal(4))
            .build());
  }
}
