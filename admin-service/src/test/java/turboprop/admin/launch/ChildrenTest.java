package turboprop.admin.launch;

import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.Launchpad.text;
import static turboprop.admin.testing.AdminClient.refused;

import com.google.protobuf.Struct;
import flyteidl.admin.ConcurrencyLimitBehavior;
import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.core.Identifier;
import flyteidl.core.NodeExecution;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.grpc.StatusRuntimeException;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.api.Identity;
import turboprop.admin.api.Permissions;
import turboprop.admin.api.Role;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.Heartbeater;
import turboprop.admin.testing.Story;
import turboprop.v1.AttemptId;
import turboprop.v1.ChildAbortRequested;
import turboprop.v1.ChildEnded;
import turboprop.v1.ChildLaunchRequested;
import turboprop.v1.Data;
import turboprop.v1.EagerChildrenAbortRequested;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.RunSettings;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

@QuarkusTest
class ChildrenTest {
  /** As in admin.yaml. */
  private static final int PER_RECURSION = 70;

  private final AdminClient client;
  private final Launchpad pad;
  private final Heartbeater heartbeats;
  private final Launcher launcher;

  ChildrenTest(AdminClient client, Launchpad pad, Heartbeater heartbeats, Launcher launcher) {
    this.launcher = launcher;
    this.client = client;
    this.pad = pad;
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

    var child = launched(parent, request("child", elsewhere));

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
    assertThat(answer(parent, "child").getOutputs()).isEqualTo(outputs);
  }

  @Test
  void refusedLaunchIsAnAnswerAndTheParentCarriesOn() {
    Identifier plan = pad.plan(client.newProject());
    var parent = pad.launch(plan);
    pad.launch(plan, request -> request.setName("taken"));

    ask(parent, request("unknown", plan.toBuilder().setVersion("2").build()));
    ask(parent, request("nul", plan.toBuilder().setName("a\0b").build()));
    ask(parent, request("taken", plan));
    ask(parent, request("Bad_name", plan));

    for (String node : new String[] {"unknown", "nul", "taken", "Bad_name"}) {
      assertThat(answer(parent, node).getPhase()).isEqualTo(WorkflowExecution.Phase.UNDEFINED);
      assertThat(answer(parent, node).getError().getCode()).isEqualTo("RuntimeExecutionError");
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
    var running = launched(parent, request("running", oneAtATime));
    pad.accepted(running);
    var waiting = launched(parent, request("waiting", oneAtATime));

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

    assertThat(answer(parent, "never").getPhase()).isEqualTo(WorkflowExecution.Phase.UNDEFINED);
    assertThat(answer(parent, "stranger").getPhase()).isEqualTo(WorkflowExecution.Phase.UNDEFINED);
    assertThat(pad.get(stranger).getClosure().getPhase())
        .isEqualTo(WorkflowExecution.Phase.UNDEFINED);
    assertThat(answer(parent, "waiting").getPhase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(pad.isPlaced(waiting)).isFalse();
    assertThat(pad.event(running, ExecutionEvent::hasAbortRequested).getAbortRequested().getCause())
        .isEqualTo("stop");
    pad.end(running, ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED));
    assertThat(answer(parent, "running").getPhase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
  }

  @Test
  void planThatCallsItselfDoesNotMeetItsOwnLimit() {
    for (var behaviour :
        new ConcurrencyLimitBehavior[] {
          ConcurrencyLimitBehavior.CONCURRENCY_LIMIT_BEHAVIOR_UNSPECIFIED,
          ConcurrencyLimitBehavior.CONCURRENCY_LIMIT_BEHAVIOR_SKIP
        }) {
      Identifier plan =
          pad.plan(
              client.newProject(),
              spec -> spec.getConcurrencyPolicyBuilder().setMax(1).setBehavior(behaviour));
      var child = launched(pad.launch(plan), request("child", plan));
      assertThat(pad.accepted(launched(child, request("grandchild", plan))).getNextSequence())
          .isEqualTo(1);
    }
  }

  @Test
  void recoveredChildGetsAManifest() {
    Identifier plan = pad.plan(client.newProject());
    var earlier = launched(pad.launch(plan), request("earlier", plan));
    var parent = pad.launch(plan);
    assertThat(
            pad.accepted(launched(parent, request("later", plan).setRecoverFrom(earlier)))
                .hasRecovery())
        .isTrue();
    var neverLaunched = earlier.toBuilder().setName("never");
    assertThat(
            pad.accepted(launched(parent, request("fresh", plan).setRecoverFrom(neverLaunched)))
                .hasRecovery())
        .isFalse();
  }

  @Test
  void depthIsLimited() {
    Identifier plan = pad.plan(client.newProject());
    var deepest = pad.launch(plan);
    for (int depth = 0; depth < Drafter.MAX_NESTING; depth++) {
      deepest = pad.launchLabelled(plan, "eager-exec", deepest.getName());
    }
    String name = deepest.getName();
    refused(INVALID_ARGUMENT, () -> pad.launchLabelled(plan, "eager-exec", name))
        .contains("depth of child executions is 64");
    ask(deepest, request("child", plan));
    assertThat(answer(deepest, "child").getError().getMessage())
        .contains("depth of child executions is 64");
  }

  @Test
  void recursionIsLimitedHoweverShallowItIs() {
    Identifier plan = pad.plan(client.newProject());
    Identifier other = pad.plan(plan.getProject());
    var head = pad.launch(plan);
    var direct = launched(head, request("direct", plan));
    var detour = launched(head, request("detour", other));
    var member = launched(direct, request("member", plan));
    pad.succeed(launched(member, request("ended", plan)));
    for (int members = 2; members < PER_RECURSION; members++) {
      pad.launchLabelled(plan, "eager-exec", detour.getName());
    }

    ask(member, request("more", plan));
    assertThat(answer(member, "more").getError().getMessage())
        .contains(head.getName(), "one recursion is 70", "turboprop.admission.perRecursion");
    refused(INVALID_ARGUMENT, () -> pad.launchLabelled(plan, "eager-exec", detour.getName()))
        .contains("one recursion is 70");

    var otherHead = launched(pad.launch(plan), request("other-direct", plan));
    assertThat(
            List.of(
                launched(head, request("own-child", plan)),
                launched(member, request("other-plan", other)),
                launched(otherHead, request("other-member", plan))))
        .allMatch(child -> pad.accepted(child).hasInfo());
  }

  @Test
  void limitedPlansThatCallEachOtherDoNotDeadlock() {
    String project = client.newProject();
    Identifier ping = pad.plan(project, spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    Identifier pong = pad.plan(project, spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    var first = pad.launch(ping);
    var second = pad.launch(pong);
    pad.accepted(second);
    var early = launched(first, request("early", pong));
    assertThat(pad.transition(early, 1).getExecutionChanged().getReason()).contains("limit of 1");
    var late = launched(second, request("late", ping));

    pad.succeed(early);
    assertThat(pad.isPlaced(late)).isFalse();
    pad.succeed(first);
    pad.succeed(late);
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
    var child = launched(parent, request("child", plan));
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
    assertThat(answer(parent, "child").getInDoubt()).isTrue();
  }

  @Test
  void anEagerTasksChildrenAreTerminatedOnRequestAndAnsweredForOnceEnded() {
    Identifier plan = pad.plan(client.newProject());
    var parent = pad.launch(plan);
    pad.startEagerNode(parent);
    var child = pad.launchLabelled(plan, "eager-exec", parent.getName());
    pad.accepted(child);
    var ofNode = launched(parent, request("of-node", plan));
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
            pad.accepted(launched(parent, request("child", plan)))
                .getAccess()
                .getViewableProjectsList())
        .containsExactly(plan.getProject(), "shared");
    assertThat(pad.accepted(launched(pad.launch(plan), request("free", plan))).hasAccess())
        .isFalse();
  }

  private WorkflowExecutionIdentifier launched(
      WorkflowExecutionIdentifier parent, ChildLaunchRequested.Builder request) {
    ask(parent, request);
    var child = parent.toBuilder().setName(request.getName()).build();
    Awaitility.await()
        .atMost(java.time.Duration.ofMinutes(1))
        .ignoreException(StatusRuntimeException.class)
        .until(() -> pad.get(child).hasId());
    return child;
  }

  private void ask(WorkflowExecutionIdentifier parent, ChildLaunchRequested.Builder request) {
    pad.report(parent, Transition.newBuilder().setChildLaunchRequested(request));
  }

  private ChildEnded answer(WorkflowExecutionIdentifier parent, String node) {
    return pad.event(parent, event -> event.getChildEnded().getRequester().equals(node(node)))
        .getChildEnded();
  }

  /** The node has the name of its child. */
  private static ChildLaunchRequested.Builder request(String name, Identifier plan) {
    return ChildLaunchRequested.newBuilder()
        .setRequester(node(name))
        .setName(name)
        .setLaunchPlan(plan);
  }

  private static AttemptId node(String id) {
    return AttemptId.newBuilder().setNodeId(id).build();
  }
}
