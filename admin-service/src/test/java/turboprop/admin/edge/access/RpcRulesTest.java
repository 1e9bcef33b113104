package turboprop.admin.edge.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.Message;
import com.google.protobuf.Struct;
import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.admin.GetVersionRequest;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.ProjectAttributesDeleteRequest;
import flyteidl.admin.ProjectAttributesUpdateRequest;
import flyteidl.admin.TaskExecutionGetRequest;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.core.Literal;
import flyteidl.core.Node;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.AuthMetadataServiceGrpc;
import flyteidl.service.DataProxyServiceGrpc;
import flyteidl.service.GetDataRequest;
import flyteidl.service.IdentityServiceGrpc;
import flyteidl.service.SignalServiceGrpc;
import io.grpc.MethodDescriptor;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.v1.TurbopropServiceGrpc;

class RpcRulesTest {
  private static final Identity OUR_ADMIN = holding(Map.of("ours", Role.ADMIN));
  private static final Identity ROOT = holding(Map.of("*", Role.ADMIN));

  private final RpcRules rules = new RpcRules("s3://bucket");

  @Test
  void everyRpcHasARule() {
    assertThat(
            Stream.of(
                    AdminServiceGrpc.getServiceDescriptor(),
                    AuthMetadataServiceGrpc.getServiceDescriptor(),
                    DataProxyServiceGrpc.getServiceDescriptor(),
                    IdentityServiceGrpc.getServiceDescriptor(),
                    SignalServiceGrpc.getServiceDescriptor(),
                    TurbopropServiceGrpc.getServiceDescriptor())
                .flatMap(service -> service.getMethods().stream())
                .map(MethodDescriptor::getFullMethodName))
        .allMatch(rules::covers);
  }

  @Test
  void anRpcWithoutARuleIsRefusedToEveryone() {
    assertThatThrownBy(() -> rules.check("a.New/Rpc", Struct.getDefaultInstance(), ROOT))
        .isInstanceOf(PermissionDenied.class)
        .hasMessage("No role may call a.New/Rpc");
  }

  @Test
  void aCallThatCameThroughAnOpenPathIsStillRefused() {
    var request = GetVersionRequest.getDefaultInstance();

    assertThatThrownBy(
            () -> check(AdminServiceGrpc.getGetVersionMethod(), request, Identity.NOBODY))
        .isInstanceOf(Unauthenticated.class);
  }

  @Test
  void aReferenceIsFoundHoweverDeepItLies() {
    var task = Node.newBuilder();
    task.getArrayNodeBuilder()
        .getNodeBuilder()
        .getTaskNodeBuilder()
        .getReferenceIdBuilder()
        .setProject("theirs");
    var request = WorkflowCreateRequest.newBuilder();
    request.getIdBuilder().setProject("ours");
    request
        .getSpecBuilder()
        .addSubWorkflowsBuilder()
        .getFailureNodeBuilder()
        .getBranchNodeBuilder()
        .getIfElseBuilder()
        .addOtherBuilder()
        .setThenNode(task);
    var method = AdminServiceGrpc.getCreateWorkflowMethod();

    assertThatThrownBy(() -> check(method, request.build(), OUR_ADMIN))
        .hasMessage(
            "CreateWorkflow needs the role viewer in project 'theirs', which 'ada' does not have");
    check(method, request.build(), holding(Map.of("ours", Role.LAUNCHER, "theirs", Role.VIEWER)));
  }

  @Test
  void anOffloadedValueBelongsToTheProjectThatStoredIt() {
    var value = Literal.newBuilder();
    value
        .getCollectionBuilder()
        .addLiteralsBuilder()
        .getScalarBuilder()
        .getUnionBuilder()
        .getValueBuilder()
        .getOffloadedMetadataBuilder()
        .setUri("s3://bucket/metadata/theirs/d/e/value.pb");
    var request = ExecutionCreateRequest.newBuilder().setProject("ours");
    request.getInputsBuilder().putLiterals("x", value.build());
    var method = AdminServiceGrpc.getCreateExecutionMethod();

    assertThatThrownBy(() -> check(method, request.build(), OUR_ADMIN))
        .hasMessageContaining("viewer in project 'theirs'");
    check(method, request.build(), holding(Map.of("ours", Role.LAUNCHER, "theirs", Role.VIEWER)));
  }

  @Test
  void anAttemptBelongsToItsExecutionAndNotToItsTask() {
    var request = TaskExecutionGetRequest.newBuilder();
    request.getIdBuilder().getTaskIdBuilder().setProject("ours");
    request.getIdBuilder().getNodeExecutionIdBuilder().getExecutionIdBuilder().setProject("theirs");
    var method = AdminServiceGrpc.getGetTaskExecutionMethod();

    assertThatThrownBy(() -> check(method, request.build(), OUR_ADMIN))
        .hasMessageContaining("'theirs'");
    check(method, request.build(), holding(Map.of("theirs", Role.VIEWER)));
  }

  @Test
  void aFlyteUrlIsJudgedAsItsHandlerReadsIt() {
    var request = GetDataRequest.newBuilder().setFlyteUrl("flyte://v1/%74heirs/ours/e/o").build();

    assertThatThrownBy(() -> check(DataProxyServiceGrpc.getGetDataMethod(), request, OUR_ADMIN))
        .hasMessageContaining("'theirs'");
  }

  @Test
  void aProjectsAdminCannotChangeItsClusterResources() {
    var update = ProjectAttributesUpdateRequest.newBuilder();
    update
        .getAttributesBuilder()
        .setProject("ours")
        .getMatchingAttributesBuilder()
        .getClusterResourceAttributesBuilder()
        .putAttributes("quota", "1000");
    var delete =
        ProjectAttributesDeleteRequest.newBuilder()
            .setProject("ours")
            .setResourceType(MatchableResource.CLUSTER_RESOURCE)
            .build();

    assertThatThrownBy(
            () ->
                check(
                    AdminServiceGrpc.getUpdateProjectAttributesMethod(), update.build(), OUR_ADMIN))
        .hasMessageContaining("admin in every project");
    assertThatThrownBy(
            () -> check(AdminServiceGrpc.getDeleteProjectAttributesMethod(), delete, OUR_ADMIN))
        .hasMessageContaining("admin in every project");
    check(AdminServiceGrpc.getUpdateProjectAttributesMethod(), update.build(), ROOT);
  }

  @ParameterizedTest
  @CsvSource({
    "s3://bucket/uploads/ours/development/a, ours",
    "s3://bucket/metadata/ours/development/e/deck.html, ours",
    "s3://bucket/data/ours/a b, ours",
    "s3://bucket/our/raw/ours/development/e/0f8fad5b-d9cb-469f-a165-70867728950e/n0/0/a, ours",
    "s3://bucket/raw/ours/d/0f8fad5b-d9cb-469f-a165-70867728950e/0f8fad5b-d9cb-469f-a165-70867728950e/n0/0/a, *",
    "s3://bucket/metadata/ours/d/e/0f8fad5b-d9cb-469f-a165-70867728950e/n0/0/deck.html, ours",
    "s3://bucket/metadata/propeller/ours/d/e/0f8fad5b-d9cb-469f-a165-70867728950e/n0/0/deck.html, ours",
    "s3://bucket/metadata/propeller/ours/d/0f8fad5b-d9cb-469f-a165-70867728950e/0f8fad5b-d9cb-469f-a165-70867728950e/n0/0/a, *",
    "s3://bucket/data/in/_uploads/ours/d/e/0f8fad5b-d9cb-469f-a165-70867728950e/a, ours",
    "s3://bucket/data/ours/d/e/0f8fad5b-d9cb-469f-a165-70867728950e/n0/0/_uploads/theirs/a, ours",
    "s3://bucket/uploads/ours, *",
    "s3://bucket/agents/ours/a, *",
    "s3://bucket-2/uploads/ours/a, *",
    "s3://bucket/uploads/ours/../theirs/a, *",
    "s3://bucket/uploads/ours/%2E%2e/theirs/a, *",
    "s3://bucket/uploads/ours/..%2Ftheirs/a, *",
    "s3://bucket/uploads/ours/..\\theirs/a, *",
    "s3://bucket/uploads//ours/a, *"
  })
  void anObjectBelongsToTheProjectInItsPath(String uri, String project) {
    assertThat(BlobProjects.projectOf(uri, "s3://bucket")).isEqualTo(project);
  }

  @Test
  void metricsAreOpenOnlyIfAskedFor() {
    assertThat(new PathRules(rules, /* publicMetrics= */ false).isOpen("/q/metrics")).isFalse();
    assertThat(new PathRules(rules, /* publicMetrics= */ true).isOpen("/q/metrics")).isTrue();
  }

  private <Q extends Message> void check(MethodDescriptor<Q, ?> method, Q request, Identity who) {
    rules.check(method.getFullMethodName(), request, who);
  }

  private static Identity holding(Map<String, Role> roles) {
    return new Identity("ada", new Permissions(roles), Instant.MAX, Struct.getDefaultInstance());
  }
}
