package turboprop.admin.operate.control;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.v1.UpdateClusterRequest.Action.ABANDON;
import static turboprop.v1.UpdateClusterRequest.Action.DRAIN;
import static turboprop.v1.UpdateClusterRequest.Action.RESUME;

import flyteidl.admin.ExecutionRecoverRequest;
import flyteidl.admin.TaskExecutionListRequest;
import flyteidl.core.Identifier;
import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Metrics;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.launch.launcher.LaunchDriver;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.HeartbeatSender;
import turboprop.admin.testing.TransitionScript;
import turboprop.v1.AttemptChanged;
import turboprop.v1.Cluster;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.InstanceStatus;
import turboprop.v1.ListAgentDeploymentsRequest;
import turboprop.v1.Transition;
import turboprop.v1.UpdateClusterRequest;
import turboprop.v1.UpdateClusterResponse;

/** In {@code admin.yaml}, east and west are reserved for the project that these tests use. */
@QuarkusTest
class ClustersTest {
  private final AdminClient client;
  private final LaunchDriver driver;
  private final HeartbeatSender heartbeats;

  ClustersTest(AdminClient client, LaunchDriver driver, HeartbeatSender heartbeats) {
    this.client = client;
    this.driver = driver;
    this.heartbeats = heartbeats;
  }

  @BeforeEach
  void bothAreUpAndEmpty() {
    for (String cluster : List.of("east", "west")) {
      update(cluster, DRAIN);
      update(cluster, ABANDON);
      update(cluster, RESUME);
      heartbeats.up(cluster);
    }
  }

  @Test
  void clustersAreListedWithHealthAndLoad() {
    driver.accepted(launch(driver.plan("roaming"), "west"));
    Cluster west = heartbeats.describe("west");
    assertThat(west.getState()).isEqualTo(Cluster.State.HEALTHY);
    assertThat(west.getLabelsList()).containsExactly("either", "west");
    assertThat(west.getPoolsList()).containsExactly("outposts");
    assertThat(west.getRunningExecutions()).isEqualTo(1);
    assertThat(west.getExecutionLimit()).isEqualTo(2);
    assertThat(west.getSlots().getTotal()).isEqualTo(4);
    assertThat(
            client
                .turboprop()
                .listAgentDeployments(ListAgentDeploymentsRequest.getDefaultInstance())
                .getGatewaysList())
        .extracting(InstanceStatus::getCluster)
        .contains("east", "west");
  }

  @Test
  void drainingClusterGetsOnlyItsOwnChildren() {
    Identifier plan = driver.plan("roaming");
    var parent = launch(plan, "west");
    driver.accepted(parent);
    assertThat(update("west", DRAIN).getCluster().getState()).isEqualTo(Cluster.State.DRAINING);

    assertThat(Stream.generate(() -> launch(plan, "either")).limit(8).toList())
        .extracting(this::cluster)
        .containsOnly("east");
    driver.startEagerNode(parent);
    assertThat(cluster(driver.launchLabelled(plan, "eager-exec", parent.getName())))
        .isEqualTo("west");
    var waiting = launch(plan, "west");
    assertThat(driver.transition(waiting, 1).getExecutionChanged().getReason())
        .contains("west is draining");

    update("west", RESUME);
    assertThat(cluster(waiting)).isEqualTo("west");
  }

  @Test
  void executionWaitsForItsClusterToComeBack() {
    heartbeats.down("east");
    var id = launch(driver.plan("roaming"), "east");
    assertThat(driver.explain(id).getWaitingFor())
        .contains("east has no live propeller or gateway");
    heartbeats.up("east");
    assertThat(cluster(id)).isEqualTo("east");
  }

  @Test
  void abandonedClustersExecutionsEndAndCanBeRecoveredElsewhere() {
    Identifier plan = driver.plan("roaming", spec -> spec.getConcurrencyPolicyBuilder().setMax(2));
    heartbeats.down("west");
    var lost = launch(plan, "either");
    var stopping = launch(plan, "either");
    var running =
        AttemptChanged.newBuilder()
            .setId(TransitionScript.by("n0"))
            .setReport(TransitionScript.report(TaskExecution.Phase.RUNNING));
    driver.report(
        lost,
        Transition.newBuilder()
            .setNodeChanged(TransitionScript.task("n0", NodeExecution.Phase.RUNNING)));
    driver.report(lost, Transition.newBuilder().setAttemptChanged(running));
    var attempts = TaskExecutionListRequest.newBuilder().setLimit(1);
    attempts.getNodeExecutionIdBuilder().setExecutionId(lost).setNodeId("n0");
    LaunchDriver.eventually(
        () -> client.admin().listTaskExecutions(attempts.build()).getTaskExecutionsCount(),
        count -> count == 1);
    Counter inDoubt = Metrics.globalRegistry.counter("turboprop.admin.attempts.in.doubt");
    double inDoubtBefore = inDoubt.count();
    driver.accepted(stopping);
    driver.terminate(stopping, "by hand");
    heartbeats.up("west");
    var waiting = launch(plan, "west");
    refused(FAILED_PRECONDITION, () -> update("east", ABANDON)).contains("drain it first");
    heartbeats.down("east");

    assertThat(update("east", ABANDON).getCluster().getRunningExecutions()).isZero();

    assertThat(
            driver.reaches(lost, WorkflowExecution.Phase.FAILED).getClosure().getError().getCode())
        .isEqualTo("ClusterAbandoned");
    assertThat(
            driver
                .transition(lost, driver.accepted(lost).getNextSequence() + 2)
                .getExecutionChanged()
                .getInDoubt())
        .isTrue();
    assertThat(
            client
                .admin()
                .listTaskExecutions(attempts.build())
                .getTaskExecutions(0)
                .getClosure()
                .getReason())
        .startsWith("Stop unconfirmed");
    assertThat(inDoubt.count()).isEqualTo(inDoubtBefore + 1);
    driver.reaches(stopping, WorkflowExecution.Phase.ABORTED);
    assertThat(driver.event(lost, ExecutionEvent::hasAbortRequested).getExecution().getCluster())
        .isEqualTo("east");
    assertThat(cluster(waiting)).isEqualTo("west");
    heartbeats.up("east");
    assertThat(heartbeats.describe("east").getState()).isEqualTo(Cluster.State.ABANDONED);
    assertThat(
            cluster(
                client
                    .admin()
                    .recoverExecution(ExecutionRecoverRequest.newBuilder().setId(lost).build())
                    .getId()))
        .isEqualTo("west");
  }

  @Test
  void wrongOrdersAreRefused() {
    refused(NOT_FOUND, () -> update("mars", DRAIN)).contains("'mars'", "east, west");
    refused(INVALID_ARGUMENT, () -> update("east", UpdateClusterRequest.Action.ACTION_UNSPECIFIED));
  }

  private WorkflowExecutionIdentifier launch(Identifier plan, String label) {
    return driver.launch(
        plan,
        request -> request.getSpecBuilder().getExecutionClusterLabelBuilder().setValue(label));
  }

  private String cluster(WorkflowExecutionIdentifier id) {
    return driver.accepted(id).getInfo().getRef().getCluster();
  }

  private UpdateClusterResponse update(String cluster, UpdateClusterRequest.Action action) {
    return client
        .turboprop()
        .updateCluster(UpdateClusterRequest.newBuilder().setId(cluster).setAction(action).build());
  }
}
