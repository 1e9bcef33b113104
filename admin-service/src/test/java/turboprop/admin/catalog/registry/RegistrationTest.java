package turboprop.admin.catalog.registry;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static turboprop.admin.catalog.registry.Specs.DOMAIN;
import static turboprop.admin.testing.AdminClient.refused;

import com.google.common.util.concurrent.Futures;
import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.admin.ActiveLaunchPlanListRequest;
import flyteidl.admin.ActiveLaunchPlanRequest;
import flyteidl.admin.CreateWorkflowFailureReason;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanState;
import flyteidl.admin.LaunchPlanUpdateRequest;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.ObjectGetRequest;
import flyteidl.admin.ProjectAttributesUpdateRequest;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.core.ComparisonExpression;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Identifier;
import flyteidl.core.LiteralType;
import flyteidl.core.Node;
import flyteidl.core.ResourceType;
import flyteidl.core.Resources;
import flyteidl.core.SimpleType;
import flyteidl.core.WorkflowExecution;
import flyteidl.service.AdminServiceGrpc;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Inject;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.catalog.registry.Launchables.Launchable;
import turboprop.admin.testing.AdminClient;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

@QuarkusTest
class RegistrationTest {
  private static final LiteralType INTEGER = Types.simple(SimpleType.INTEGER);

  @Inject AdminClient client;
  @Inject Launchables launchables;
  @Inject Blobs blobs;
  private Specs specs;

  @BeforeEach
  void registerTaskAndWorkflow() {
    specs = Specs.registered(client, Map.of("n", INTEGER));
  }

  @Test
  void aTaskCannotChangeAndTheRefusalShowsWhatDiffers() {
    var again = specs.task("step", "1");
    again.getSpecBuilder().getDescriptionBuilder().setShortDescription("not part of the content");
    refused(ALREADY_EXISTS, () -> client.admin().createTask(again.build()));

    again.getSpecBuilder().getTemplateBuilder().getContainerBuilder().setImage("other");
    refused(INVALID_ARGUMENT, () -> client.admin().createTask(again.build()))
        .contains("different structure", "template.container.image: 'image' is now 'other'");
    var stored = client.admin().getTask(get(again.getId())).getClosure().getCompiledTask();
    assertThat(stored.getTemplate().getContainer().getImage()).isEqualTo("image");
  }

  @Test
  void ofRacingRegistrationsExactlyOneSucceeds() {
    var request = specs.workflow("raced", "1").build();
    var stub = AdminServiceGrpc.newFutureStub(client.channel());
    var calls = IntStream.range(0, 8).mapToObj(i -> stub.createWorkflow(request)).toList();

    List<String> outcomes = new ArrayList<>();
    for (var call : calls) {
      try {
        Futures.getUnchecked(call);
        outcomes.add("OK");
      } catch (RuntimeException e) {
        outcomes.add(Status.fromThrowable(e).getCode().name());
      }
    }
    assertThat(outcomes).containsOnly("OK", "ALREADY_EXISTS").containsOnlyOnce("OK");
  }

  @Test
  void aChangedWorkflowIsRefusedWithFlytesDetail() throws InvalidProtocolBufferException {
    var changed = specs.workflow("flow", "1");
    changed.getSpecBuilder().getTemplateBuilder().addNodes(specs.node("n1"));

    var failure =
        assertThrows(
            StatusRuntimeException.class, () -> client.admin().createWorkflow(changed.build()));

    assertThat(failure).hasMessageContaining("different structure");
    var detail =
        StatusProto.fromThrowable(failure).getDetails(0).unpack(CreateWorkflowFailureReason.class);
    assertThat(detail.getExistsDifferentStructure().getId()).isEqualTo(changed.getId());
    // Go clients read the text from here.
    assertThat(StatusProto.fromThrowable(failure).getMessage())
        .isNotEmpty()
        .isEqualTo(io.grpc.Status.fromThrowable(failure).getDescription());
  }

  @Test
  void aBrokenWorkflowIsRefusedWithEveryErrorAndNotStored() {
    var broken = specs.workflow("broken", "1");
    var unknownTask = specs.node("n1");
    unknownTask.getTaskNodeBuilder().getReferenceIdBuilder().setVersion("never");
    broken
        .getSpecBuilder()
        .getTemplateBuilder()
        .addNodes(unknownTask)
        .addNodes(specs.node("n2").clearInputs());

    refused(INVALID_ARGUMENT, () -> client.admin().createWorkflow(broken.build()))
        .contains("n1", "not registered", "n2");
    refused(NOT_FOUND, () -> client.admin().getWorkflow(get(broken.getId())));
  }

  @Test
  void tenThousandNodesRegisterAndComeBack() {
    var large = specs.workflow("large", "1");
    IntStream.range(1, 10_000)
        .forEach(
            i ->
                large
                    .getSpecBuilder()
                    .getTemplateBuilder()
                    .addNodes(specs.node("n" + i).addUpstreamNodeIds("n" + (i - 1))));
    client.admin().createWorkflow(large.build());

    var stored = client.admin().getWorkflow(get(large.getId())).getClosure().getCompiledWorkflow();
    assertThat(stored.getPrimary().getTemplate().getNodesCount()).isEqualTo(10_002);
  }

  @Test
  void fiftyNestedBranchesRegisterAndFarMoreAreRefused() {
    client.admin().createWorkflow(nested(50));
    refused(ALREADY_EXISTS, () -> client.admin().createWorkflow(nested(50)));
    refused(INVALID_ARGUMENT, () -> client.admin().createWorkflow(nested(130))).contains("nest");
  }

  @Test
  void identifiersAreCheckedBeforeTheyReachTheDatabase() {
    String longest = "𝔵".repeat(255);
    client.admin().createTask(specs.task(longest, longest).build());

    refused(
            INVALID_ARGUMENT,
            () -> client.admin().createTask(specs.task(longest + "x", "1").build()))
        .contains("255");
    refused(INVALID_ARGUMENT, () -> client.admin().createTask(specs.task("a\0", "1").build()))
        .contains("NUL");
    refused(
            INVALID_ARGUMENT,
            () -> client.admin().createTask(specs.task(".flytegen.x", "1").build()))
        .contains("reserved");
    refused(
            INVALID_ARGUMENT,
            () -> client.admin().getTask(get(specs.id(ResourceType.TASK, "step", ""))))
        .contains("version");
    refused(
            INVALID_ARGUMENT,
            () ->
                client.admin().createTask(new Specs("unknown", Map.of()).task("step", "1").build()))
        .contains("no project 'unknown'");
  }

  @Test
  void resourcesAreLimitedOnlyWhereALimitIsSet() {
    var hungry = specs.task("hungry", "1");
    hungry
        .getSpecBuilder()
        .getTemplateBuilder()
        .getContainerBuilder()
        .getResourcesBuilder()
        .addRequestsBuilder()
        .setName(Resources.ResourceName.MEMORY)
        .setValue("900Gi");
    client.admin().createTask(hungry.build());

    var limit = ProjectAttributesUpdateRequest.newBuilder();
    limit
        .getAttributesBuilder()
        .setProject(specs.project())
        .getMatchingAttributesBuilder()
        .getTaskResourceAttributesBuilder()
        .getLimitsBuilder()
        .setMemory("1Gi");
    client.admin().updateProjectAttributes(limit.build());
    hungry.getIdBuilder().setVersion("2");
    refused(INVALID_ARGUMENT, () -> client.admin().createTask(hungry.build()))
        .contains("900Gi", "1Gi");
  }

  @Test
  void aLaunchPlanExpectsEveryInputThatItDoesNotFix() {
    var open = specs.plan("open", "1").build();
    var fixed = specs.plan("fixed", "1");
    fixed.getSpecBuilder().getFixedInputsBuilder().putLiterals("n", Literals.of(5));
    client.admin().createLaunchPlan(open);
    client.admin().createLaunchPlan(fixed.build());

    assertThat(
            plan(open.getId()).getSpec().getDefaultInputs().getParametersOrThrow("n").getRequired())
        .isTrue();
    assertThat(plan(fixed.getId()).getClosure().getExpectedInputs().getParametersMap()).isEmpty();
    fixed.getSpecBuilder().getFixedInputsBuilder().putLiterals("n", Literals.of(6));
    refused(INVALID_ARGUMENT, () -> client.admin().createLaunchPlan(fixed.build()))
        .contains("fixed_inputs.literals[n].scalar.primitive.integer: '5' is now '6'");
    var known =
        launchables
            .interfaces(List.of(open.getId(), specs.id(ResourceType.LAUNCH_PLAN, "no", "1")))
            .await()
            .indefinitely();
    assertThat(known.getLaunchPlansList())
        .extracting(LaunchPlanInterfaces.Entry::getId)
        .containsExactly(open.getId());
  }

  @Test
  void aWrongLaunchPlanIsRefusedWithEveryProblem() {
    var plan = specs.plan("wrong", "1");
    var metadata = plan.getSpecBuilder().getEntityMetadataBuilder();
    metadata
        .getScheduleBuilder()
        .setKickoffTimeInputArg("when")
        .getCronScheduleBuilder()
        .setSchedule("61 * * * *");
    metadata.addNotificationsBuilder().addPhases(WorkflowExecution.Phase.SUCCEEDED);
    refused(INVALID_ARGUMENT, () -> client.admin().createLaunchPlan(plan.build()))
        .contains("minute '61'", "kickoff input 'when'", "input 'n' needs a default");

    plan.getSpecBuilder().getWorkflowIdBuilder().setVersion("never");
    refused(NOT_FOUND, () -> client.admin().createLaunchPlan(plan.build())).contains("flow@never");
  }

  @Test
  void oneVersionOfALaunchPlanIsActiveAtATime() {
    var first = specs.plan("plan", "1").build();
    var second = specs.plan("plan", "2").build();
    client.admin().createLaunchPlan(first);
    client.admin().createLaunchPlan(second);
    var active =
        ActiveLaunchPlanRequest.newBuilder()
            .setId(
                NamedEntityIdentifier.newBuilder()
                    .setProject(specs.project())
                    .setDomain(DOMAIN)
                    .setName("plan"))
            .build();
    refused(NOT_FOUND, () -> client.admin().getActiveLaunchPlan(active));

    set(first.getId(), LaunchPlanState.ACTIVE);
    set(second.getId().toBuilder().clearResourceType().build(), LaunchPlanState.ACTIVE);

    assertThat(client.admin().getActiveLaunchPlan(active).getId()).isEqualTo(second.getId());
    assertThat(plan(first.getId()).getClosure().getState()).isEqualTo(LaunchPlanState.INACTIVE);
    var all =
        ActiveLaunchPlanListRequest.newBuilder()
            .setProject(specs.project())
            .setDomain(DOMAIN)
            .setLimit(10)
            .build();
    assertThat(client.admin().listActiveLaunchPlans(all).getLaunchPlansList())
        .extracting(LaunchPlan::getId)
        .containsExactly(second.getId());
    set(second.getId(), LaunchPlanState.INACTIVE);
    refused(NOT_FOUND, () -> client.admin().getActiveLaunchPlan(active));
  }

  @Test
  void aTaskGetsOneGeneratedPlanWhoseOptionalInputsDefaultToNone() {
    var optional = Types.unionOf(INTEGER, Types.simple(SimpleType.NONE));
    var task =
        new Specs(specs.project(), Map.of("n", INTEGER, "maybe", optional))
            .task("single", "1")
            .build();
    client.admin().createTask(task);

    var racing = IntStream.range(0, 4).mapToObj(i -> launchables.get(task.getId())).toList();
    List<Launchable> found = Uni.join().all(racing).andFailFast().await().indefinitely();

    assertThat(found).containsOnly(found.get(0));
    var stored = plan(specs.id(ResourceType.LAUNCH_PLAN, ".flytegen.single", "1"));
    assertThat(stored.getSpec().getWorkflowId())
        .isEqualTo(specs.id(ResourceType.WORKFLOW, ".flytegen.single", "1"));
    assertThat(stored.getClosure().getExpectedInputs().getParametersOrThrow("maybe").getDefault())
        .isEqualTo(Literals.none());
    assertThat(stored.getClosure().getExpectedInputs().getParametersOrThrow("n").getRequired())
        .isTrue();
    var closure =
        blobs.read(found.get(0).closure(), CompiledWorkflowClosure.parser()).await().indefinitely();
    assertThat(closure.getTasks(0).getTemplate().getId()).isEqualTo(task.getId());
  }

  private WorkflowCreateRequest nested(int depth) {
    var always = ComparisonExpression.newBuilder();
    always.getLeftValueBuilder().getPrimitiveBuilder().setInteger(1);
    always.getRightValueBuilder().getPrimitiveBuilder().setInteger(1);
    Node node = specs.node("leaf").build();
    for (int i = 0; i < depth; i++) {
      var branch = Node.newBuilder().setId("b");
      var block = branch.getBranchNodeBuilder().getIfElseBuilder().setElseNode(specs.node("else"));
      block.getCaseBuilder().setThenNode(node).getConditionBuilder().setComparison(always);
      node = branch.build();
    }
    var request = specs.workflow("nested", "d" + depth);
    request.getSpecBuilder().getTemplateBuilder().setNodes(0, node);
    return request.build();
  }

  private void set(Identifier id, LaunchPlanState state) {
    client
        .admin()
        .updateLaunchPlan(LaunchPlanUpdateRequest.newBuilder().setId(id).setState(state).build());
  }

  private LaunchPlan plan(Identifier id) {
    return client.admin().getLaunchPlan(get(id));
  }

  private static ObjectGetRequest get(Identifier id) {
    return ObjectGetRequest.newBuilder().setId(id).build();
  }
}
