package turboprop.admin.launch.launcher;

import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.LaunchDriver.text;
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
import turboprop.admin.testing.HeartbeatSender;
import turboprop.admin.testing.TransitionScript;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.Data;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.RunSettings;
import turboprop.v1.Transition;

@QuarkusTest
class ChildrenTest {
  private final AdminClient client;
  private final LaunchDriver driver;
  private final HeartbeatSender heartbeats;
  private final ExecutionLauncher launcher;
  private final ParentNodes nodes;

  ChildrenTest(
      AdminClient client,
      LaunchDriver driver,
      HeartbeatSender heartbeats,
      ExecutionLauncher launcher) {
    this.launcher = launcher;
    this.client = client;
    this.driver = driver;
    this.nodes = new ParentNodes(driver);
    this.heartbeats = heartbeats;
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void childInheritsAndItsParentIsToldHowItEnded() {
    var parent =
        driver.launch(
            driver.plan(client.newProject()),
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
        driver.plan(
            client.newProject(),
            spec -> spec.setMaxParallelism(9).getInterruptibleBuilder().setValue(true));

    var child = nodes.launched(parent, request("child", elsewhere));

    RunSettings settings = driver.accepted(child).getSettings();
    assertThat(settings)
        .isEqualTo(
            driver.accepted(parent).getSettings().toBuilder()
                .setAcceptedAt(settings.getAcceptedAt())
                .build());
    ExecutionMetadata metadata = driver.get(child).getSpec().getMetadata();
    assertThat(metadata.getMode()).isEqualTo(ExecutionMetadata.ExecutionMode.CHILD_WORKFLOW);
    assertThat(metadata.getNesting()).isEqualTo(1);
    assertThat(metadata.getParentNodeExecution().getExecutionId()).isEqualTo(parent);

    Data outputs = Data.newBuilder().setInline(text("result")).build();
    driver.end(
        child,
        ExecutionChanged.newBuilder()
            .setPhase(WorkflowExecution.Phase.SUCCEEDED)
            .setOutputs(outputs));
    assertThat(nodes.answer(parent, "child").getOutputs()).isEqualTo(outputs);
  }

  @Test
  void refusedLaunchIsAnAnswerAndTheParentCarriesOn() {
    Identifier plan = driver.plan(client.newProject());
    var parent = driver.launch(plan);
    driver.launch(plan, request -> request.setName("taken"));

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
    driver.succeed(parent);
  }

  @Test
  void abortIsAnsweredWhateverBecameOfTheChild() {
    Identifier plan = driver.plan(client.newProject());
    Identifier oneAtATime =
        driver.plan(plan.getProject(), spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    var parent = driver.launch(plan);
    var stranger = driver.launch(plan, request -> request.setName("stranger"));
    var running = nodes.launched(parent, request("running", oneAtATime));
    driver.accepted(running);
    var waiting = nodes.launched(parent, request("waiting", oneAtATime));

    for (String name : new String[] {"never", "stranger", "waiting", "running"}) {
      driver.report(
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
    assertThat(driver.get(stranger).getClosure().getPhase())
        .isEqualTo(WorkflowExecution.Phase.UNDEFINED);
    assertThat(nodes.answer(parent, "waiting").getPhase())
        .isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(driver.isPlaced(waiting)).isFalse();
    assertThat(
            driver.event(running, ExecutionEvent::hasAbortRequested).getAbortRequested().getCause())
        .isEqualTo("stop");
    driver.end(running, ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED));
    assertThat(nodes.answer(parent, "running").getPhase())
        .isEqualTo(WorkflowExecution.Phase.ABORTED);
  }

  @Test
  void recoveredChildGetsAManifest() {
    Identifier plan = driver.plan(client.newProject());
    var earlier = nodes.launched(driver.launch(plan), request("earlier", plan));
    var parent = driver.launch(plan);
    assertThat(
            driver
                .accepted(nodes.launched(parent, request("later", plan).setRecoverFrom(earlier)))
                .hasRecovery())
        .isTrue();
    var neverLaunched = earlier.toBuilder().setName("never");
    assertThat(
            driver
                .accepted(
                    nodes.launched(parent, request("fresh", plan).setRecoverFrom(neverLaunched)))
                .hasRecovery())
        .isFalse();
  }

  @Test
  void parentNodeInARequestMustExist() {
    Identifier plan = driver.plan(client.newProject());
    var parent = driver.launch(plan);
    Consumer<ExecutionCreateRequest.Builder> underNode =
        request ->
            request
                .getSpecBuilder()
                .getMetadataBuilder()
                .getParentNodeExecutionBuilder()
                .setExecutionId(parent)
                .setNodeId("n0");
    refused(NOT_FOUND, () -> driver.launch(plan, underNode)).contains("no parent node 'n0'");

    driver.report(
        parent,
        Transition.newBuilder()
            .setNodeChanged(TransitionScript.task("n0", NodeExecution.Phase.RUNNING)));
    driver.succeed(parent);
    assertThat(driver.get(driver.launch(plan, underNode)).getSpec().getMetadata().getNesting())
        .isEqualTo(1);
  }

  @Test
  void aDeadlineGoesDownToTheChildAndItsDoubtComesUp() {
    Identifier plan = driver.plan(client.newProject());
    var parent = driver.launch(plan);
    var child = nodes.launched(parent, request("child", plan));
    var abort = ChildAbortRequested.newBuilder().setRequester(node("child")).setName("child");
    abort.getDeadlineBuilder().setSeconds(7);
    driver.report(parent, Transition.newBuilder().setChildAbortRequested(abort));
    driver.event(child, event -> event.getAbortRequested().getDeadline().getSeconds() == 7);

    driver.terminate(child, "by hand");
    driver.event(
        child, event -> event.hasAbortRequested() && !event.getAbortRequested().hasDeadline());

    driver.end(
        child,
        ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED).setInDoubt(true));
    assertThat(nodes.answer(parent, "child").getInDoubt()).isTrue();
  }

  @Test
  void aChildMayUseWhatItsParentsLauncherCould() {
    Identifier plan = driver.plan(client.newProject());
    var request =
        ExecutionCreateRequest.newBuilder()
            .setProject(plan.getProject())
            .setDomain(plan.getDomain());
    request.getSpecBuilder().setLaunchPlan(plan);
    var roles = Permissions.of(Role.LAUNCHER, List.of(plan.getProject(), "shared"));
    var ada = Initiator.of(new Identity("ada", roles, Instant.MAX, Struct.getDefaultInstance()));
    var parent = launcher.create(request.build(), ada).await().indefinitely();

    assertThat(
            driver
                .accepted(nodes.launched(parent, request("child", plan)))
                .getAccess()
                .getViewableProjectsList())
        .containsExactly(plan.getProject(), "shared");
    assertThat(
            driver.accepted(nodes.launched(driver.launch(plan), request("free", plan))).hasAccess())
        .isFalse();
  }
}
