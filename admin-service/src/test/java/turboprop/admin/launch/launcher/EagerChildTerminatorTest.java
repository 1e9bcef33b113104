package turboprop.admin.launch.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.LaunchDriver.text;
import static turboprop.admin.launch.launcher.ParentNodes.node;
import static turboprop.admin.launch.launcher.ParentNodes.request;

import flyteidl.core.Identifier;
import flyteidl.core.NodeExecution;
import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.HeartbeatSender;
import turboprop.admin.testing.TransitionScript;
import turboprop.v1.EagerChildrenAbortRequested;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

@QuarkusTest
class EagerChildTerminatorTest {
  private final AdminClient client;
  private final LaunchDriver driver;
  private final HeartbeatSender heartbeats;
  private final ParentNodes nodes;

  EagerChildTerminatorTest(AdminClient client, LaunchDriver driver, HeartbeatSender heartbeats) {
    this.client = client;
    this.driver = driver;
    this.heartbeats = heartbeats;
    this.nodes = new ParentNodes(driver);
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void anEagerTasksChildrenAreTerminatedOnRequestAndAnsweredForOnceEnded() {
    Identifier plan = driver.plan(client.newProject());
    var parent = driver.launch(plan);
    driver.startEagerNode(parent);
    var child = driver.launchLabelled(plan, "eager-exec", parent.getName());
    driver.accepted(child);
    var ofNode = nodes.launched(parent, request("of-node", plan));
    var abort =
        EagerChildrenAbortRequested.newBuilder()
            .setRequester(node("eager"))
            .setLaunchedBefore(Times.timestamp(Instant.now()));
    var later = driver.launchLabelled(plan, "eager-exec", parent.getName());
    driver.accepted(later);

    driver.report(parent, Transition.newBuilder().setEagerChildrenAbortRequested(abort));
    driver.event(child, ExecutionEvent::hasAbortRequested);
    driver.end(
        child,
        ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED).setInDoubt(true));
    driver.report(parent, Transition.newBuilder().setEagerChildrenAbortRequested(abort));

    assertThat(
            driver
                .event(parent, ExecutionEvent::hasEagerChildrenEnded)
                .getEagerChildrenEnded()
                .getInDoubt())
        .isTrue();
    assertThat(List.of(ofNode, later))
        .noneMatch(other -> driver.get(other).getClosure().hasAbortMetadata());

    // A parent that ends without asking leaves its children to the sweep.
    driver.succeed(parent);
    driver.event(later, ExecutionEvent::hasAbortRequested);
  }

  @Test
  void namingAParentSkipsNoLimitUntilItsRecordShowsAnEagerTask() {
    Identifier plan = driver.plan("one-at-once");
    var parent = driver.launch(plan);
    driver.start(parent, TransitionScript.task("n0", NodeExecution.Phase.RUNNING));
    var labelled = driver.launchLabelled(plan, "eager-exec", parent.getName());
    var underNode =
        driver.launch(
            plan,
            request ->
                request
                    .getSpecBuilder()
                    .getMetadataBuilder()
                    .getParentNodeExecutionBuilder()
                    .setExecutionId(parent)
                    .setNodeId("n0"));
    for (var claimant : List.of(labelled, underNode)) {
      assertThat(driver.explain(claimant).getWaitingFor()).contains("one-at-once", "limit of 1");
    }

    driver.startEagerNode(parent);
    driver.succeed(labelled);
    assertThat(driver.isPlaced(underNode)).isFalse();
    driver.succeed(parent);
    driver.succeed(underNode);
  }

  @Test
  void anEagerTaskInTheGraphDoesNotCountWhileOtherNodesRun() {
    Identifier eager = driver.task("one-at-once", metadata -> metadata.setIsEager(true));
    var parent = driver.launch(eager, request -> request.setInputs(text("go")));
    driver.accepted(parent);
    driver.start(parent, TransitionScript.task("other", NodeExecution.Phase.RUNNING));

    var claimant =
        driver.launchLabelled(driver.plan("one-at-once"), "eager-exec", parent.getName());

    assertThat(driver.explain(claimant).getWaitingFor()).contains("one-at-once", "limit of 1");
    driver.succeed(parent);
    driver.succeed(claimant);
  }

  @Test
  void anEagerTasksChildrenNeedNoRecordOfItAndHaveALimitOfTheirOwn() {
    Identifier eager = driver.task("one-at-once", metadata -> metadata.setIsEager(true));
    Identifier plan = driver.plan("one-at-once");
    var parent = driver.launch(eager, request -> request.setInputs(text("go")));
    driver.accepted(parent);
    var running =
        Stream.generate(() -> driver.launchLabelled(plan, "eager-exec", parent.getName()))
            .limit(3)
            .toList();
    running.forEach(driver::accepted);
    var fourth = driver.launchLabelled(plan, "eager-exec", parent.getName());

    assertThat(driver.explain(fourth).getWaitingFor()).contains("parent's children", "limit of 3");
    running.forEach(driver::succeed);
    driver.succeed(fourth);
    driver.succeed(parent);
  }
}
