package turboprop.admin.launch.launcher;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.Launchpad.text;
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
import turboprop.admin.testing.Heartbeater;
import turboprop.admin.testing.Story;
import turboprop.v1.EagerChildrenAbortRequested;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

@QuarkusTest
class EagerChildrenTest {
  private final AdminClient client;
  private final Launchpad pad;
  private final Heartbeater heartbeats;
  private final ParentNodes nodes;

  EagerChildrenTest(AdminClient client, Launchpad pad, Heartbeater heartbeats) {
    this.client = client;
    this.pad = pad;
    this.heartbeats = heartbeats;
    this.nodes = new ParentNodes(pad);
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void anEagerTasksChildrenAreTerminatedOnRequestAndAnsweredForOnceEnded() {
    Identifier plan = pad.plan(client.newProject());
    var parent = pad.launch(plan);
    pad.startEagerNode(parent);
    var child = pad.launchLabelled(plan, "eager-exec", parent.getName());
    pad.accepted(child);
    var ofNode = nodes.launched(parent, request("of-node", plan));
    var abort =
        EagerChildrenAbortRequested.newBuilder()
            .setRequester(node("eager"))
            .setLaunchedBefore(Times.timestamp(Instant.now()));
    var later = pad.launchLabelled(plan, "eager-exec", parent.getName());
    pad.accepted(later);

    pad.report(parent, Transition.newBuilder().setEagerChildrenAbortRequested(abort));
    pad.event(child, ExecutionEvent::hasAbortRequested);
    pad.end(
        child,
        ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED).setInDoubt(true));
    pad.report(parent, Transition.newBuilder().setEagerChildrenAbortRequested(abort));

    assertThat(
            pad.event(parent, ExecutionEvent::hasEagerChildrenEnded)
                .getEagerChildrenEnded()
                .getInDoubt())
        .isTrue();
    assertThat(List.of(ofNode, later))
        .noneMatch(other -> pad.get(other).getClosure().hasAbortMetadata());

    // A parent that ends without asking leaves its children to the sweep.
    pad.succeed(parent);
    pad.event(later, ExecutionEvent::hasAbortRequested);
  }

  @Test
  void namingAParentSkipsNoLimitUntilItsRecordShowsAnEagerTask() {
    Identifier plan = pad.plan("one-at-once");
    var parent = pad.launch(plan);
    pad.start(parent, Story.task("n0", NodeExecution.Phase.RUNNING));
    var labelled = pad.launchLabelled(plan, "eager-exec", parent.getName());
    var underNode =
        pad.launch(
            plan,
            request ->
                request
                    .getSpecBuilder()
                    .getMetadataBuilder()
                    .getParentNodeExecutionBuilder()
                    .setExecutionId(parent)
                    .setNodeId("n0"));
    for (var claimant : List.of(labelled, underNode)) {
      assertThat(pad.explain(claimant).getWaitingFor()).contains("one-at-once", "limit of 1");
    }

    pad.startEagerNode(parent);
    pad.succeed(labelled);
    assertThat(pad.isPlaced(underNode)).isFalse();
    pad.succeed(parent);
    pad.succeed(underNode);
  }

  @Test
  void anEagerTaskInTheGraphDoesNotCountWhileOtherNodesRun() {
    Identifier eager = pad.task("one-at-once", metadata -> metadata.setIsEager(true));
    var parent = pad.launch(eager, request -> request.setInputs(text("go")));
    pad.accepted(parent);
    pad.start(parent, Story.task("other", NodeExecution.Phase.RUNNING));

    var claimant = pad.launchLabelled(pad.plan("one-at-once"), "eager-exec", parent.getName());

    assertThat(pad.explain(claimant).getWaitingFor()).contains("one-at-once", "limit of 1");
    pad.succeed(parent);
    pad.succeed(claimant);
  }

  @Test
  void anEagerTasksChildrenNeedNoRecordOfItAndHaveALimitOfTheirOwn() {
    Identifier eager = pad.task("one-at-once", metadata -> metadata.setIsEager(true));
    Identifier plan = pad.plan("one-at-once");
    var parent = pad.launch(eager, request -> request.setInputs(text("go")));
    pad.accepted(parent);
    var running =
        Stream.generate(() -> pad.launchLabelled(plan, "eager-exec", parent.getName()))
            .limit(3)
            .toList();
    running.forEach(pad::accepted);
    var fourth = pad.launchLabelled(plan, "eager-exec", parent.getName());

    assertThat(pad.explain(fourth).getWaitingFor()).contains("parent's children", "limit of 3");
    running.forEach(pad::succeed);
    pad.succeed(fourth);
    pad.succeed(parent);
  }
}
