package turboprop.admin.edge.access;

import static turboprop.admin.base.api.Role.ADMIN;
import static turboprop.admin.base.api.Role.LAUNCHER;
import static turboprop.admin.base.api.Role.VIEWER;

import com.google.protobuf.Message;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.service.AdminServiceGrpc;
import flyteidl.service.AuthMetadataServiceGrpc;
import flyteidl.service.DataProxyServiceGrpc;
import flyteidl.service.IdentityServiceGrpc;
import flyteidl.service.SignalServiceGrpc;
import io.grpc.MethodDescriptor;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.grpc.RpcAuthorizer;
import turboprop.admin.read.execution.FlyteUrl;
import turboprop.v1.TurbopropServiceGrpc;

/** What each RPC needs of its caller. Keep the table in docs/operating/roles.md in step. */
public final class RpcRules implements RpcAuthorizer {
  private final Set<String> open = new HashSet<>();
  private final Map<String, Function<Message, Stream<RequiredRole>>> rules = new HashMap<>();
  private final String storeRoot;

  public RpcRules(String storeRoot) {
    this.storeRoot = storeRoot;
    installation();
    projects();
    attributes();
    catalog();
    launching();
    history();
    data();
  }

  /** It looks nothing up, so a refusal does not reveal whether the thing asked for exists. */
  @Override
  public void check(String fullMethodName, Message request, Identity identity) {
    if (isOpen(fullMethodName)) {
      return;
    }
    if (!identity.isSignedIn()) {
      throw new Unauthenticated("Sign in: this call needs a token");
    }
    var rule = rules.get(fullMethodName);
    if (rule == null) {
      throw new PermissionDenied("No role may call " + fullMethodName);
    }
    String action = fullMethodName.substring(fullMethodName.indexOf('/') + 1);
    identity.task().ifPresent(own -> TaskRules.check(fullMethodName, request, own));
    rule.apply(request).forEach(required -> required.require(action, identity));
  }

  boolean isOpen(String fullMethodName) {
    return open.contains(fullMethodName);
  }

  boolean covers(String fullMethodName) {
    return isOpen(fullMethodName) || rules.containsKey(fullMethodName);
  }

  private void installation() {
    anyone(AuthMetadataServiceGrpc.getGetOAuth2MetadataMethod());
    anyone(AuthMetadataServiceGrpc.getGetPublicClientConfigMethod());
    signedIn(IdentityServiceGrpc.getUserInfoMethod());
    signedIn(AdminServiceGrpc.getGetVersionMethod());
    signedIn(AdminServiceGrpc.getGetDomainsMethod());
    signedIn(TurbopropServiceGrpc.getGetComputeMethod());
    everywhere(VIEWER, TurbopropServiceGrpc.getListClustersMethod());
    everywhere(VIEWER, TurbopropServiceGrpc.getListAgentDeploymentsMethod());
    everywhere(ADMIN, TurbopropServiceGrpc.getUpdateClusterMethod());
    everywhere(ADMIN, AdminServiceGrpc.getCreateWorkflowEventMethod());
    everywhere(ADMIN, AdminServiceGrpc.getCreateNodeEventMethod());
    everywhere(ADMIN, AdminServiceGrpc.getCreateTaskEventMethod());
  }

  /** The handlers of the lists that span projects leave out what the caller may not view. */
  private void projects() {
    signedIn(AdminServiceGrpc.getListProjectsMethod());
    signedIn(AdminServiceGrpc.getListMatchableAttributesMethod());
    all(TurbopropServiceGrpc.getListSchedulesMethod(), r -> ifNamed(VIEWER, r.getProject()));
    all(TurbopropServiceGrpc.getListQueueMethod(), r -> ifNamed(VIEWER, r.getProject()));
    in(VIEWER, AdminServiceGrpc.getGetProjectMethod(), r -> r.getId());
    in(ADMIN, AdminServiceGrpc.getUpdateProjectMethod(), r -> r.getId());
    in(ADMIN, AdminServiceGrpc.getRegisterProjectMethod(), r -> r.getProject().getId());
  }

  private void attributes() {
    in(VIEWER, AdminServiceGrpc.getGetProjectAttributesMethod(), r -> r.getProject());
    in(VIEWER, AdminServiceGrpc.getGetProjectDomainAttributesMethod(), r -> r.getProject());
    in(VIEWER, AdminServiceGrpc.getGetWorkflowAttributesMethod(), r -> r.getProject());
    in(
        ADMIN,
        AdminServiceGrpc.getUpdateProjectAttributesMethod(),
        r -> governing(r.getAttributes().getProject(), r.getAttributes().getMatchingAttributes()));
    in(
        ADMIN,
        AdminServiceGrpc.getDeleteProjectAttributesMethod(),
        r -> governing(r.getProject(), r.getResourceType()));
    in(
        ADMIN,
        AdminServiceGrpc.getUpdateProjectDomainAttributesMethod(),
        r -> governing(r.getAttributes().getProject(), r.getAttributes().getMatchingAttributes()));
    in(
        ADMIN,
        AdminServiceGrpc.getDeleteProjectDomainAttributesMethod(),
        r -> governing(r.getProject(), r.getResourceType()));
    in(
        ADMIN,
        AdminServiceGrpc.getUpdateWorkflowAttributesMethod(),
        r -> governing(r.getAttributes().getProject(), r.getAttributes().getMatchingAttributes()));
    in(
        ADMIN,
        AdminServiceGrpc.getDeleteWorkflowAttributesMethod(),
        r -> governing(r.getProject(), r.getResourceType()));
  }

  private void catalog() {
    in(VIEWER, AdminServiceGrpc.getGetTaskMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetWorkflowMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetLaunchPlanMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetActiveLaunchPlanMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetNamedEntityMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetDescriptionEntityMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getListTasksMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getListWorkflowsMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getListLaunchPlansMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getListDescriptionEntitiesMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getListTaskIdsMethod(), r -> r.getProject());
    in(VIEWER, AdminServiceGrpc.getListWorkflowIdsMethod(), r -> r.getProject());
    in(VIEWER, AdminServiceGrpc.getListLaunchPlanIdsMethod(), r -> r.getProject());
    in(VIEWER, AdminServiceGrpc.getListActiveLaunchPlansMethod(), r -> r.getProject());
    in(VIEWER, AdminServiceGrpc.getListNamedEntitiesMethod(), r -> r.getProject());
    in(LAUNCHER, AdminServiceGrpc.getCreateTaskMethod(), r -> r.getId().getProject());
    in(LAUNCHER, AdminServiceGrpc.getUpdateLaunchPlanMethod(), r -> r.getId().getProject());
    in(LAUNCHER, AdminServiceGrpc.getUpdateNamedEntityMethod(), r -> r.getId().getProject());
    all(
        AdminServiceGrpc.getCreateWorkflowMethod(),
        r -> toBuildOn(r.getId().getProject(), r.getSpec()));
    all(
        AdminServiceGrpc.getCreateLaunchPlanMethod(),
        r -> toBuildOn(r.getId().getProject(), r.getSpec()));
  }

  private void launching() {
    all(
        AdminServiceGrpc.getCreateExecutionMethod(),
        r -> toLaunch(r.getProject(), r, r.getSpec().getMetadata()));
    all(
        AdminServiceGrpc.getRecoverExecutionMethod(),
        r -> toLaunch(r.getId().getProject(), r, r.getMetadata()));
    in(LAUNCHER, AdminServiceGrpc.getRelaunchExecutionMethod(), r -> r.getId().getProject());
    in(LAUNCHER, AdminServiceGrpc.getTerminateExecutionMethod(), r -> r.getId().getProject());
    in(LAUNCHER, AdminServiceGrpc.getUpdateExecutionMethod(), r -> r.getId().getProject());
    in(LAUNCHER, TurbopropServiceGrpc.getEvictCacheMethod(), r -> r.getId().getProject());
    in(ADMIN, TurbopropServiceGrpc.getDeleteExecutionMethod(), r -> r.getId().getProject());
    in(
        LAUNCHER,
        SignalServiceGrpc.getGetOrCreateSignalMethod(),
        r -> r.getId().getExecutionId().getProject());
    all(
        SignalServiceGrpc.getSetSignalMethod(),
        r -> toBuildOn(r.getId().getExecutionId().getProject(), r));
  }

  private void history() {
    in(VIEWER, AdminServiceGrpc.getGetExecutionMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetExecutionDataMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetExecutionMetricsMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getListExecutionsMethod(), r -> r.getId().getProject());
    in(VIEWER, TurbopropServiceGrpc.getWatchExecutionMethod(), r -> r.getId().getProject());
    in(VIEWER, TurbopropServiceGrpc.getExplainExecutionMethod(), r -> r.getId().getProject());
    in(VIEWER, TurbopropServiceGrpc.getReadLogMethod(), r -> r.getId().getProject());
    in(VIEWER, AdminServiceGrpc.getGetNodeExecutionMethod(), r -> projectOf(r.getId()));
    in(VIEWER, AdminServiceGrpc.getGetNodeExecutionDataMethod(), r -> projectOf(r.getId()));
    in(VIEWER, AdminServiceGrpc.getGetDynamicNodeWorkflowMethod(), r -> projectOf(r.getId()));
    in(
        VIEWER,
        AdminServiceGrpc.getListNodeExecutionsMethod(),
        r -> r.getWorkflowExecutionId().getProject());
    in(
        VIEWER,
        SignalServiceGrpc.getListSignalsMethod(),
        r -> r.getWorkflowExecutionId().getProject());
    in(
        VIEWER,
        AdminServiceGrpc.getListTaskExecutionsMethod(),
        r -> projectOf(r.getNodeExecutionId()));
    in(VIEWER, AdminServiceGrpc.getGetTaskExecutionMethod(), r -> projectOf(r.getId()));
    in(VIEWER, AdminServiceGrpc.getGetTaskExecutionDataMethod(), r -> projectOf(r.getId()));
    in(
        VIEWER,
        AdminServiceGrpc.getListNodeExecutionsForTaskMethod(),
        r -> projectOf(r.getTaskExecutionId()));
  }

  @SuppressWarnings("deprecation") // Flyte deprecates CreateDownloadLocation, and clients call it.
  private void data() {
    in(LAUNCHER, DataProxyServiceGrpc.getCreateUploadLocationMethod(), r -> r.getProject());
    in(
        VIEWER,
        DataProxyServiceGrpc.getCreateDownloadLinkMethod(),
        r -> projectOf(r.getNodeExecutionId()));
    in(
        VIEWER,
        DataProxyServiceGrpc.getGetDataMethod(),
        r -> FlyteUrl.parse(r.getFlyteUrl()).execution().getProject());
    in(
        VIEWER,
        DataProxyServiceGrpc.getCreateDownloadLocationMethod(),
        r -> BlobProjects.projectOf(r.getNativeUrl(), storeRoot));
  }

  /** Referring to another project's entity reveals it, so the caller must be a viewer there. */
  private Stream<RequiredRole> toBuildOn(String project, Message content) {
    return Stream.concat(
        Stream.of(new RequiredRole(LAUNCHER, project)),
        ProjectReferences.projectsIn(content, storeRoot).stream()
            .map(other -> new RequiredRole(VIEWER, other)));
  }

  /** A child joins its parent's history, so the caller must be a launcher there too. */
  private Stream<RequiredRole> toLaunch(
      String project, Message request, ExecutionMetadata metadata) {
    return Stream.concat(
        toBuildOn(project, request),
        ifNamed(LAUNCHER, projectOf(metadata.getParentNodeExecution())));
  }

  private static Stream<RequiredRole> ifNamed(Role role, String project) {
    return project.isEmpty() ? Stream.empty() : Stream.of(new RequiredRole(role, project));
  }

  /** Cluster resources hold a project's quota and service account, which its admins may not set. */
  private static String governing(String project, MatchableResource kind) {
    return kind == MatchableResource.CLUSTER_RESOURCE ? Permissions.EVERY_PROJECT : project;
  }

  private static String governing(String project, MatchingAttributes attributes) {
    return attributes.hasClusterResourceAttributes() ? Permissions.EVERY_PROJECT : project;
  }

  private static String projectOf(NodeExecutionIdentifier node) {
    return node.getExecutionId().getProject();
  }

  /** An attempt belongs to its execution's project, wherever its task is registered. */
  private static String projectOf(TaskExecutionIdentifier attempt) {
    return projectOf(attempt.getNodeExecutionId());
  }

  private void anyone(MethodDescriptor<?, ?> method) {
    open.add(method.getFullMethodName());
  }

  private <Q extends Message> void signedIn(MethodDescriptor<Q, ?> method) {
    all(method, request -> Stream.empty());
  }

  private <Q extends Message> void everywhere(Role role, MethodDescriptor<Q, ?> method) {
    all(method, request -> Stream.of(RequiredRole.everywhere(role)));
  }

  private <Q extends Message> void in(
      Role role, MethodDescriptor<Q, ?> method, Function<Q, String> project) {
    all(method, request -> Stream.of(new RequiredRole(role, project.apply(request))));
  }

  @SuppressWarnings("unchecked") // A method is only ever called with its own type of request.
  private <Q extends Message> void all(
      MethodDescriptor<Q, ?> method, Function<Q, Stream<RequiredRole>> rule) {
    if (rules.put(method.getFullMethodName(), request -> rule.apply((Q) request)) != null) {
      throw new IllegalStateException(method.getFullMethodName() + " has two rules");
    }
  }
}
