package turboprop.admin.launch.launcher;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;
import static turboprop.admin.launch.launcher.LaunchDriver.text;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionRecoverRequest;
import flyteidl.admin.ExecutionRelaunchRequest;
import flyteidl.admin.Project;
import flyteidl.admin.ProjectDomainAttributesUpdateRequest;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.WorkflowExecutionGetDataRequest;
import flyteidl.core.Identifier;
import flyteidl.core.QualityOfService;
import flyteidl.core.WorkflowExecution;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.HeartbeatSender;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.workflow.types.Literals;

@QuarkusTest
class LaunchTest {
  private final AdminClient client;
  private final LaunchDriver driver;
  private final HeartbeatSender heartbeats;
  private final MeterRegistry meters;

  LaunchTest(
      AdminClient client, LaunchDriver driver, HeartbeatSender heartbeats, MeterRegistry meters) {
    this.client = client;
    this.driver = driver;
    this.heartbeats = heartbeats;
    this.meters = meters;
  }

  @BeforeEach
  void clusterIsUp() {
    heartbeats.up("default");
  }

  @Test
  void acceptedEventHoldsAllThatPropellerNeeds() {
    String project = client.newProject();
    var attribute = ProjectDomainAttributesUpdateRequest.newBuilder();
    attribute
        .getAttributesBuilder()
        .setProject(project)
        .setDomain("development")
        .getMatchingAttributesBuilder()
        .getQualityOfServiceBuilder()
        .setTier(QualityOfService.Tier.HIGH);
    client.admin().updateProjectDomainAttributes(attribute.build());
    Identifier plan =
        driver.plan(project, spec -> spec.getLabelsBuilder().putValues("team", "plan"));

    var id = driver.launch(plan);

    ExecutionAccepted accepted = driver.accepted(id);
    assertThat(id.getName()).matches("a[a-z0-9]{19}");
    assertThat(accepted.getNextSequence()).isEqualTo(1);
    assertThat(accepted.getInfo().getLaunchPlan()).isEqualTo(plan);
    assertThat(accepted.getInputs().getInline()).isEqualTo(text("default"));
    assertThat(accepted.getWorkflow().getSize()).isPositive();
    assertThat(accepted.getSettings().getLabelsMap()).containsOnly(entry("team", "plan"));
    assertThat(accepted.getSettings().getQueueingBudget().getSeconds()).isEqualTo(60);
    var system = driver.get(id).getSpec().getMetadata().getSystemMetadata();
    assertThat(List.of(system.getExecutionCluster(), system.getNamespace()))
        .containsExactly("default", project + "-development");
    assertThat(driver.explain(id).getSettings(0).getSource())
        .isEqualTo("the attribute of " + project + "/development (tier high)");
  }

  @Test
  @SuppressWarnings("deprecation")
  void singleTaskTakesTheSamePathAndIsFoundByItsTags() {
    Identifier task = driver.task(client.newProject());
    var id =
        driver.launch(
            task,
            request ->
                request
                    .setInputs(text("hi"))
                    .getSpecBuilder()
                    .addTags("nightly")
                    .getLabelsBuilder()
                    .putValues("team", "a"));
    assertThat(driver.accepted(id).getInfo().getWorkflow().getName())
        .isEqualTo(".flytegen." + task.getName());
    assertThat(driver.get(id).getSpec().getLaunchPlan()).isEqualTo(task);
    for (String filter :
        List.of(
            "eq(execution_tag.key,team)+eq(execution_tag.value,a)", "eq(admin_tag.name,nightly)")) {
      var list = ResourceListRequest.newBuilder().setLimit(5).setFilters(filter);
      list.getIdBuilder().setProject(id.getProject()).setDomain(id.getDomain());
      assertThat(client.admin().listExecutions(list.build()).getExecutionsList()).hasSize(1);
    }
  }

  @Test
  void secondExecutionOfANameChangesNothing() {
    Identifier plan = driver.plan(client.newProject());
    var id = driver.launch(plan, request -> request.setName("once").setInputs(text("first")));
    double failures = count("execution_creation_failure");
    refused(
            ALREADY_EXISTS,
            () -> driver.launch(plan, request -> request.setName("once").setInputs(text("second"))))
        .contains("once");
    assertThat(
            client
                .admin()
                .getExecutionData(WorkflowExecutionGetDataRequest.newBuilder().setId(id).build())
                .getFullInputs())
        .isEqualTo(text("first"));
    assertThat(count("execution_creation_failure")).isGreaterThan(failures);
  }

  @Test
  void largeInputsTravelByReference() {
    var id =
        driver.launch(
            driver.plan(client.newProject()),
            request -> request.setInputs(text("x".repeat(2_000_000))));
    assertThat(driver.accepted(id).getInputs().getBlob().getSize()).isGreaterThan(2_000_000);
  }

  @Test
  @SuppressWarnings("deprecation")
  void wrongRequestsAreRefusedAndCounted() {
    Identifier plan = driver.plan(client.newProject());
    double invalidIds = count("invalid_execution_id");
    double notBuilt = count("build_failure");
    refused(INVALID_ARGUMENT, () -> driver.launch(plan, request -> request.setName("Upper")))
        .contains("'Upper'");
    refused(
            INVALID_ARGUMENT,
            () ->
                driver.launch(
                    plan,
                    request -> request.getInputsBuilder().putLiterals("text", Literals.of(7L))))
        .contains("text", "string", "integer");
    refused(INVALID_ARGUMENT, () -> driver.launch(plan, request -> request.setDomain("moon")))
        .contains("'moon'");
    refused(INVALID_ARGUMENT, () -> driver.launch(plan, request -> request.setProject("nobody")))
        .contains("'nobody'");
    refused(
            INVALID_ARGUMENT,
            () -> driver.launch(plan, request -> request.getSpecBuilder().addTags("a\0b")))
        .contains("NUL");
    refused(
            INVALID_ARGUMENT,
            () ->
                driver.launch(
                    plan,
                    request ->
                        request
                            .getSpecBuilder()
                            .getExecutionClusterLabelBuilder()
                            .setValue("mars")))
        .contains("'mars'", "known: ");
    refused(
        INVALID_ARGUMENT,
        () ->
            driver.launch(
                plan,
                request ->
                    request
                        .getSpecBuilder()
                        .getNotificationsBuilder()
                        .addNotificationsBuilder()
                        .addPhases(WorkflowExecution.Phase.RUNNING)));
    refused(NOT_FOUND, () -> driver.launch(plan.toBuilder().setVersion("2").build()));
    client
        .admin()
        .updateProject(
            Project.newBuilder()
                .setId(plan.getProject())
                .setState(Project.ProjectState.ARCHIVED)
                .build());
    refused(INVALID_ARGUMENT, () -> driver.launch(plan)).contains("not active");
    assertThat(count("invalid_execution_id")).isEqualTo(invalidIds + 1);
    assertThat(count("build_failure")).isGreaterThanOrEqualTo(notBuilt + 7);
  }

  @Test
  void attributeWithAnUnknownLabelIsRefused() {
    var attribute = ProjectDomainAttributesUpdateRequest.newBuilder();
    attribute
        .getAttributesBuilder()
        .setProject(client.newProject())
        .setDomain("development")
        .getMatchingAttributesBuilder()
        .getExecutionClusterLabelBuilder()
        .setValue("mars");
    refused(INVALID_ARGUMENT, () -> client.admin().updateProjectDomainAttributes(attribute.build()))
        .contains("'mars'", "known: ");
  }

  @Test
  void terminateIsSafeToRepeatAndKeepsTheFirstCause() {
    var id = driver.launch(driver.plan(client.newProject()));
    driver.terminate(id, "first");
    driver.terminate(id, "second");
    assertThat(driver.get(id).getClosure().getPhase()).isEqualTo(WorkflowExecution.Phase.ABORTING);
    assertThat(driver.event(id, ExecutionEvent::hasAbortRequested).getAbortRequested().getCause())
        .isEqualTo("first");
    driver.end(id, ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.ABORTED));
    driver.terminate(id, "third");
    assertThat(driver.get(id).getClosure().getAbortMetadata().getCause()).isEqualTo("first");
  }

  @Test
  void finishedOrUnknownExecutionCannotBeTerminated() {
    var id = driver.launch(driver.plan(client.newProject()));
    driver.succeed(id);
    double failures = count("execution_termination_failure");
    refused(FAILED_PRECONDITION, () -> driver.terminate(id, "late")).contains("SUCCEEDED");
    refused(NOT_FOUND, () -> driver.terminate(id.toBuilder().setName("other").build(), "why"));
    assertThat(count("execution_termination_failure")).isEqualTo(failures + 2);
  }

  @Test
  void relaunchAndRecoverReuseTheUsersInputs() {
    Identifier plan = driver.plan(client.newProject());
    var source =
        driver.launch(
            plan,
            request ->
                request
                    .setInputs(text("mine"))
                    .getSpecBuilder()
                    .getLabelsBuilder()
                    .putValues("team", "a"));

    var relaunched =
        client
            .admin()
            .relaunchExecution(
                ExecutionRelaunchRequest.newBuilder().setId(source).setOverwriteCache(true).build())
            .getId();
    var recovered =
        client
            .admin()
            .recoverExecution(
                ExecutionRecoverRequest.newBuilder().setId(source).setName("again").build())
            .getId();

    for (var id : List.of(relaunched, recovered)) {
      assertThat(driver.accepted(id).getInputs().getInline()).isEqualTo(text("mine"));
      assertThat(driver.accepted(id).getSettings().getLabelsMap()).containsOnly(entry("team", "a"));
      assertThat(driver.get(id).getSpec().getMetadata().getReferenceExecution()).isEqualTo(source);
    }
    assertThat(driver.accepted(relaunched).getSettings().getOverwriteCache()).isTrue();
    assertThat(driver.accepted(relaunched).hasRecovery()).isFalse();
    assertThat(driver.accepted(recovered).hasRecovery()).isTrue();
    assertThat(driver.get(recovered).getSpec().getMetadata().getMode())
        .isEqualTo(ExecutionMetadata.ExecutionMode.RECOVERED);
  }

  private double count(String counter) {
    return meters.counter("turboprop.admin." + counter).count();
  }
}
