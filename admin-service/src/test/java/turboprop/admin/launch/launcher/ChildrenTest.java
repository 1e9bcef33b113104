package turboprop.admin.launch.launcher;

import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.Launchpad.text;
import static turboprop.admin.launch.launcher.ParentNodes.node;
import static turboprop.admin.launch.launcher.ParentNodes.request;
import static turboprop.admin.testing.AdminClient.refused;

import com.google.protobuf.Struct;
import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.core.Identifier;
import flyteidl.core.NodeExecution;
import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.Heartbeater;
import turboprop.admin.testing.Story;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.Data;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.RunSettings;
import turboprop.v1.Transition;

@QuarkusTest
class ChildrenTest {
  private final AdminClient client;
  private final Launchpad pad;
  private final Heartbeater heartbeats;
  private final Launcher launcher;
  private final ParentNodes nodes;

  ChildrenTest(AdminClient client, Launchpad pad, Heartbeater heartbeats, Launcher launcher) {
    this.launcher = launcher;
    this.client = client;
    this.pad = pad;
    this.nodes = new ParentNodes(pad);
    this.heartbeats = heartbeats;
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void childInheritsAndItsParentIsToldHowItEnded() {
    var parent =
        pad.launch(
            pad.plan(client.newProject()),
            request -> {
              var spec = request.getSpecBuilder().setMaxParallelism(3).setOverwriteCache(true);
              spec.getLabelsBuilder()
                  .putValues("team", "parent")
                  .putValues("turboprop.io/qos", "7m");
              spec.getAnnotationsBuilder().putValues("purpose", "test");
              spec.getEnvsBuilder().addValuesBuilder().setKey("A").setValue("1");
              spec.getSecurityContextBuilder().getRunAsBuilder().setIamRole("reader");
              spec.getRawOutputDataConfigBuilder().setOutputLocationPrefix("/raw");
              spec.getInterruptibleBuilder().setValue(false);
            });
    Identifier elsewhere =
        pad.plan(
            client.newProject(),
            spec -> spec.setMaxParallelism(9).getInterruptibleBuilder().setValue(true));

    var child = nodes.launched(parent, request("child", elsewhere));

    RunSettings settings = pad.accepted(child).getSettings();
    assertThat(settings)
        .isEqualTo(
            pad.accepted(parent).getSettings().toBuilder()
                .setAcceptedAt(settings.getAcceptedAt())
                .build());
    ExecutionMetadata metadata = pad.get(child).getSpec().getMetadata();
    assertThat(metadata.getMode()).isEqualTo(ExecutionMetadata.ExecutionMode.CHILD_WORKFLOW);
    assertThat(metadata.getNesting()).isEqualTo(1);
    assertThat(metadata.getParentNodeExecution().getExecutionId()).isEqualTo(parent);

    Data outputs = Data.newBuilder().setInline(text("result")).build();
    pad.end(
        child,
        ExecutionChanged.newBuilder()
            .setPhase(WorkflowExecution.Phase.SUCCEEDED)
            .setOutputs(outputs));
    assertThat(nodes.answer(parent, "child").getOutputs()).isEqualTo(outputs);
  }

  @Test
  void refusedLaunchIsAnAnswerAndTheParentCarriesOn() {
    Identifier plan = pad.plan(client.newProject());
    var parent = pad.launch(plan);
    pad.launch(plan, request -> request.setName("taken"));

    nodes.ask(parent, request("unknown", plan.toBuilder().setVersion("2").build()));
    nodes.ask(parent, request("nul", plan.toBuilder().setName("a\0b").build()));
    nodes.ask(parent, request("taken", plan));
    nodes.ask(parent, request("Bad_name", plan));

    for (String node : new String[] {"unknown", "nul", "taken", "Bad_name"}) {
      assertThat(nodes.answer(parent, node).getPhase())
          .isEqualTo(WorkflowExecution.Phase.UNDEFINED);
      assertThat(nodes.answer(parent, node).getError().getCode())
          .isEqualTo("RuntimeExecutionError");
    }
    pad.succeed(parent);
  }

  @Test
  void abortIsAnsweredWhateverBecameOfTheChild() {
    Identifier plan = pad.plan(client.newProject());
    Identifier oneAtATime =
        pad.plan(plan.getProject(), spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    var parent = pad.launch(plan);
    var stranger = pad.launch(plan, request -> request.setName("stranger"));
    var running = nodes.launched(parent, request("running", oneAtATime));
    pad.accepted(running);
    var waiting = nodes.launched(parent, request("waiting", oneAtATime));

    for (String name : new String[] {"never", "stranger", "waiting", "running"}) {
      pad.report(
          parent,
          Transition.newBuilder()
              .setChildAbortRequested(
                  ChildAbortRequested.newBuilder()
                      .setRequester(node(name))
                      .setName(name)
                      .setCause("stop")));
    }

    assertThat(nodes.answer(parent, "never").getPhase())
        .isEqualTo(WorkflowExecution.Phase.UNDEFINED);
    assertThat(nodes.answer(parent, "stranger").getPhase())
        .isEqualTo(WorkflowExecution.Phase.UNDEFINED);
    assertThat(pad.get(stranger).getClosure().getPhase())
        .isEqualTo(WorkflowExecution.Phase.UNDEFINED);
    assertThat(nodes.answer(parent, "waiting").getPhase())
        .isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(pad.isPlaced(waiting)).isFalse();
    assertThat(pad.event(running, ExecutionEvent::hasAbortRequested).getAbortRequested().getCause())
        .isEqualTo("stop");
    pad.end(running, ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED));
    assertThat(nodes.answer(parent, "running").getPhase())
        .isEqualTo(WorkflowExecution.Phase.ABORTED);
  }

  @Test
  void recoveredChildGetsAManifest() {
    Identifier plan = pad.plan(client.newProject());
    var earlier = nodes.launched(pad.launch(plan), request("earlier", plan));
    var parent = pad.launch(plan);
    assertThat(
            pad.accepted(nodes.launched(parent, request("later", plan).setRecoverFrom(earlier)))
                .hasRecovery())
        .isTrue();
    var neverLaunched = earlier.toBuilder().setName("never");
    assertThat(
            pad.accepted(
                    nodes.launched(parent, request("fresh", plan).setRecoverFrom(neverLaunched)))
                .hasRecovery())
        .isFalse();
  }

  @Test
  void parentNodeInARequestMustExist() {
    Identifier plan = pad.plan(client.newProject());
    var parent = pad.launch(plan);
    Consumer<ExecutionCreateRequest.Builder> underNode =
        request ->
            request
                .getSpecBuilder()
                .getMetadataBuilder()
                .getParentNodeExecutionBuilder()
                .setExecutionId(parent)
                .setNodeId("n0");
    refused(NOT_FOUND, () -> pad.launch(plan, underNode)).contains("no parent node 'n0'");

    pad.report(
        parent,
        Transition.newBuilder().setNodeChanged(Story.task("n0", NodeExecution.Phase.RUNNING)));
    pad.succeed(parent);
    assertThat(pad.get(pad.launch(plan, underNode)).getSpec().getMetadata().getNesting())
        .isEqualTo(1);
  }

  @Test
  void aDeadlineGoesDownToTheChildAndItsDoubtComesUp() {
    Identifier plan = pad.plan(client.newProject());
    var parent = pad.launch(plan);
    var child = nodes.launched(parent, request("child", plan));
    var abort = ChildAbortRequested.newBuilder().setRequester(node("child")).setName("child");
    abort.getDeadlineBuilder().setSeconds(7);
    pad.report(parent, Transition.newBuilder().setChildAbortRequested(abort));
    pad.event(child, event -> event.getAbortRequested().getDeadline().getSeconds() == 7);

    pad.terminate(child, "by hand");
    pad.event(
        child, event -> event.hasAbortRequested() && !event.getAbortRequested().hasDeadline());

    pad.end(
        child,
        ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED).setInDoubt(true));
    assertThat(nodes.answer(parent, "child").getInDoubt()).isTrue();
  }

  @Test
  void aChildMayUseWhatItsParentsLauncherCould() {
    Identifier plan = pad.plan(client.newProject());
    var request =
        ExecutionCreateRequest.newBuilder()
            .setProject(plan.getProject())
            .setDomain(plan.getDomain());
    request.getSpecBuilder().setLaunchPlan(plan);
    var roles = Permissions.of(Role.LAUNCHER, List.of(plan.getProject(), "shared"));
    var ada = Initiator.of(new Identity("ada", roles, Instant.MAX, Struct.getDefaultInstance()));
    var parent = launcher.create(request.build(), ada).await().indefinitely();

    assertThat(
            pad.accepted(nodes.launched(parent, request("child", plan)))
                .getAccess()
                .getViewableProjectsList())
        .containsExactly(plan.getProject(), "shared");
    assertThat(pad.accepted(nodes.launched(pad.launch(plan), request("free", plan))).hasAccess())
        .isFalse();
  }
}
