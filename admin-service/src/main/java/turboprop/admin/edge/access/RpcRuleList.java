package turboprop.admin.edge.access;

import static flyteidl.service.AdminServiceGrpc.getCreateExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getCreateLaunchPlanMethod;
import static flyteidl.service.AdminServiceGrpc.getCreateNodeEventMethod;
import static flyteidl.service.AdminServiceGrpc.getCreateTaskEventMethod;
import static flyteidl.service.AdminServiceGrpc.getCreateTaskMethod;
import static flyteidl.service.AdminServiceGrpc.getCreateWorkflowEventMethod;
import static flyteidl.service.AdminServiceGrpc.getCreateWorkflowMethod;
import static flyteidl.service.AdminServiceGrpc.getDeleteProjectAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getDeleteProjectDomainAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getDeleteWorkflowAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getGetActiveLaunchPlanMethod;
import static flyteidl.service.AdminServiceGrpc.getGetDescriptionEntityMethod;
import static flyteidl.service.AdminServiceGrpc.getGetDomainsMethod;
import static flyteidl.service.AdminServiceGrpc.getGetDynamicNodeWorkflowMethod;
import static flyteidl.service.AdminServiceGrpc.getGetExecutionDataMethod;
import static flyteidl.service.AdminServiceGrpc.getGetExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getGetExecutionMetricsMethod;
import static flyteidl.service.AdminServiceGrpc.getGetLaunchPlanMethod;
import static flyteidl.service.AdminServiceGrpc.getGetNamedEntityMethod;
import static flyteidl.service.AdminServiceGrpc.getGetNodeExecutionDataMethod;
import static flyteidl.service.AdminServiceGrpc.getGetNodeExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getGetProjectAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getGetProjectDomainAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getGetProjectMethod;
import static flyteidl.service.AdminServiceGrpc.getGetTaskExecutionDataMethod;
import static flyteidl.service.AdminServiceGrpc.getGetTaskExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getGetTaskMethod;
import static flyteidl.service.AdminServiceGrpc.getGetVersionMethod;
import static flyteidl.service.AdminServiceGrpc.getGetWorkflowAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getGetWorkflowMethod;
import static flyteidl.service.AdminServiceGrpc.getListActiveLaunchPlansMethod;
import static flyteidl.service.AdminServiceGrpc.getListDescriptionEntitiesMethod;
import static flyteidl.service.AdminServiceGrpc.getListExecutionsMethod;
import static flyteidl.service.AdminServiceGrpc.getListLaunchPlanIdsMethod;
import static flyteidl.service.AdminServiceGrpc.getListLaunchPlansMethod;
import static flyteidl.service.AdminServiceGrpc.getListMatchableAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getListNamedEntitiesMethod;
import static flyteidl.service.AdminServiceGrpc.getListNodeExecutionsForTaskMethod;
import static flyteidl.service.AdminServiceGrpc.getListNodeExecutionsMethod;
import static flyteidl.service.AdminServiceGrpc.getListProjectsMethod;
import static flyteidl.service.AdminServiceGrpc.getListTaskExecutionsMethod;
import static flyteidl.service.AdminServiceGrpc.getListTaskIdsMethod;
import static flyteidl.service.AdminServiceGrpc.getListTasksMethod;
import static flyteidl.service.AdminServiceGrpc.getListWorkflowIdsMethod;
import static flyteidl.service.AdminServiceGrpc.getListWorkflowsMethod;
import static flyteidl.service.AdminServiceGrpc.getRecoverExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getRegisterProjectMethod;
import static flyteidl.service.AdminServiceGrpc.getRelaunchExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getTerminateExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getUpdateExecutionMethod;
import static flyteidl.service.AdminServiceGrpc.getUpdateLaunchPlanMethod;
import static flyteidl.service.AdminServiceGrpc.getUpdateNamedEntityMethod;
import static flyteidl.service.AdminServiceGrpc.getUpdateProjectAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getUpdateProjectDomainAttributesMethod;
import static flyteidl.service.AdminServiceGrpc.getUpdateProjectMethod;
import static flyteidl.service.AdminServiceGrpc.getUpdateWorkflowAttributesMethod;
import static flyteidl.service.AuthMetadataServiceGrpc.getGetOAuth2MetadataMethod;
import static flyteidl.service.AuthMetadataServiceGrpc.getGetPublicClientConfigMethod;
import static flyteidl.service.DataProxyServiceGrpc.getCreateDownloadLinkMethod;
import static flyteidl.service.DataProxyServiceGrpc.getCreateDownloadLocationMethod;
import static flyteidl.service.DataProxyServiceGrpc.getCreateUploadLocationMethod;
import static flyteidl.service.DataProxyServiceGrpc.getGetDataMethod;
import static flyteidl.service.IdentityServiceGrpc.getUserInfoMethod;
import static flyteidl.service.SignalServiceGrpc.getGetOrCreateSignalMethod;
import static flyteidl.service.SignalServiceGrpc.getListSignalsMethod;
import static flyteidl.service.SignalServiceGrpc.getSetSignalMethod;
import static turboprop.admin.base.api.Role.ADMIN;
import static turboprop.admin.base.api.Role.LAUNCHER;
import static turboprop.admin.base.api.Role.VIEWER;
import static turboprop.v1.TurbopropServiceGrpc.getDeleteExecutionMethod;
import static turboprop.v1.TurbopropServiceGrpc.getEvictCacheMethod;
import static turboprop.v1.TurbopropServiceGrpc.getExplainExecutionMethod;
import static turboprop.v1.TurbopropServiceGrpc.getGetComputeMethod;
import static turboprop.v1.TurbopropServiceGrpc.getListAgentDeploymentsMethod;
import static turboprop.v1.TurbopropServiceGrpc.getListClustersMethod;
import static turboprop.v1.TurbopropServiceGrpc.getListQueueMethod;
import static turboprop.v1.TurbopropServiceGrpc.getListSchedulesMethod;
import static turboprop.v1.TurbopropServiceGrpc.getReadLogMethod;
import static turboprop.v1.TurbopropServiceGrpc.getUpdateClusterMethod;
import static turboprop.v1.TurbopropServiceGrpc.getWatchExecutionMethod;

import com.google.protobuf.Message;
import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecutionIdentifier;
import java.util.stream.Stream;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.read.execution.FlyteUrl;

/** The rule of every RPC. A change here is a change to the table in docs/operating/security.md. */
final class RpcRuleList {
  private final RpcRules rules;
  private final String storeRoot;

  RpcRuleList(RpcRules rules, String storeRoot) {
    this.rules = rules;
    this.storeRoot = storeRoot;
  }

  void write() {
    installation();
    projects();
    attributes();
    catalog();
    launching();
    history();
    data();
  }

  private void installation() {
    rules.anyone(getGetOAuth2MetadataMethod());
    rules.anyone(getGetPublicClientConfigMethod());
    rules.signedIn(getUserInfoMethod());
    rules.signedIn(getGetVersionMethod());
    rules.signedIn(getGetDomainsMethod());
    rules.signedIn(getGetComputeMethod());
    rules.everywhere(VIEWER, getListClustersMethod());
    rules.everywhere(VIEWER, getListAgentDeploymentsMethod());
    rules.everywhere(ADMIN, getUpdateClusterMethod());
    rules.everywhere(ADMIN, getCreateWorkflowEventMethod());
    rules.everywhere(ADMIN, getCreateNodeEventMethod());
    rules.everywhere(ADMIN, getCreateTaskEventMethod());
  }

  /** The handlers of the lists that span projects leave out what the caller may not view. */
  private void projects() {
    rules.signedIn(getListProjectsMethod());
    rules.signedIn(getListMatchableAttributesMethod());
    rules.all(getListSchedulesMethod(), r -> ifNamed(VIEWER, r.getProject()));
    rules.all(getListQueueMethod(), r -> ifNamed(VIEWER, r.getProject()));
    rules.in(VIEWER, getGetProjectMethod(), r -> r.getId());
    rules.in(ADMIN, getUpdateProjectMethod(), r -> r.getId());
    rules.in(ADMIN, getRegisterProjectMethod(), r -> r.getProject().getId());
  }

  private void attributes() {
    rules.in(VIEWER, getGetProjectAttributesMethod(), r -> r.getProject());
    rules.in(VIEWER, getGetProjectDomainAttributesMethod(), r -> r.getProject());
    rules.in(VIEWER, getGetWorkflowAttributesMethod(), r -> r.getProject());
    rules.in(
        ADMIN,
        getUpdateProjectAttributesMethod(),
        r -> owner(r.getAttributes().getProject(), r.getAttributes().getMatchingAttributes()));
    rules.in(
        ADMIN, getDeleteProjectAttributesMethod(), r -> owner(r.getProject(), r.getResourceType()));
    rules.in(
        ADMIN,
        getUpdateProjectDomainAttributesMethod(),
        r -> owner(r.getAttributes().getProject(), r.getAttributes().getMatchingAttributes()));
    rules.in(
        ADMIN,
        getDeleteProjectDomainAttributesMethod(),
        r -> owner(r.getProject(), r.getResourceType()));
    rules.in(
        ADMIN,
        getUpdateWorkflowAttributesMethod(),
        r -> owner(r.getAttributes().getProject(), r.getAttributes().getMatchingAttributes()));
    rules.in(
        ADMIN,
        getDeleteWorkflowAttributesMethod(),
        r -> owner(r.getProject(), r.getResourceType()));
  }

  private void catalog() {
    rules.in(VIEWER, getGetTaskMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetWorkflowMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetLaunchPlanMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetActiveLaunchPlanMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetNamedEntityMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetDescriptionEntityMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getListTasksMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getListWorkflowsMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getListLaunchPlansMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getListDescriptionEntitiesMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getListTaskIdsMethod(), r -> r.getProject());
    rules.in(VIEWER, getListWorkflowIdsMethod(), r -> r.getProject());
    rules.in(VIEWER, getListLaunchPlanIdsMethod(), r -> r.getProject());
    rules.in(VIEWER, getListActiveLaunchPlansMethod(), r -> r.getProject());
    rules.in(VIEWER, getListNamedEntitiesMethod(), r -> r.getProject());
    rules.in(LAUNCHER, getCreateTaskMethod(), r -> r.getId().getProject());
    rules.in(LAUNCHER, getUpdateLaunchPlanMethod(), r -> r.getId().getProject());
    rules.in(LAUNCHER, getUpdateNamedEntityMethod(), r -> r.getId().getProject());
    rules.all(getCreateWorkflowMethod(), r -> building(r.getId().getProject(), r.getSpec()));
    rules.all(getCreateLaunchPlanMethod(), r -> building(r.getId().getProject(), r.getSpec()));
  }

  private void launching() {
    rules.all(
        getCreateExecutionMethod(), r -> starting(r.getProject(), r, r.getSpec().getMetadata()));
    rules.all(
        getRecoverExecutionMethod(), r -> starting(r.getId().getProject(), r, r.getMetadata()));
    rules.in(LAUNCHER, getRelaunchExecutionMethod(), r -> r.getId().getProject());
    rules.in(LAUNCHER, getTerminateExecutionMethod(), r -> r.getId().getProject());
    rules.in(LAUNCHER, getUpdateExecutionMethod(), r -> r.getId().getProject());
    rules.in(LAUNCHER, getEvictCacheMethod(), r -> r.getId().getProject());
    rules.in(ADMIN, getDeleteExecutionMethod(), r -> r.getId().getProject());
    rules.in(LAUNCHER, getGetOrCreateSignalMethod(), r -> r.getId().getExecutionId().getProject());
    rules.all(getSetSignalMethod(), r -> building(r.getId().getExecutionId().getProject(), r));
  }

  private void history() {
    rules.in(VIEWER, getGetExecutionMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetExecutionDataMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetExecutionMetricsMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getListExecutionsMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getWatchExecutionMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getExplainExecutionMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getReadLogMethod(), r -> r.getId().getProject());
    rules.in(VIEWER, getGetNodeExecutionMethod(), r -> r.getId().getExecutionId().getProject());
    rules.in(VIEWER, getGetNodeExecutionDataMethod(), r -> r.getId().getExecutionId().getProject());
    rules.in(
        VIEWER, getGetDynamicNodeWorkflowMethod(), r -> r.getId().getExecutionId().getProject());
    rules.in(VIEWER, getListNodeExecutionsMethod(), r -> r.getWorkflowExecutionId().getProject());
    rules.in(VIEWER, getListSignalsMethod(), r -> r.getWorkflowExecutionId().getProject());
    rules.in(VIEWER, getListTaskExecutionsMethod(), r -> projectOf(r.getNodeExecutionId()));
    rules.in(VIEWER, getGetTaskExecutionMethod(), r -> projectOf(r.getId()));
    rules.in(VIEWER, getGetTaskExecutionDataMethod(), r -> projectOf(r.getId()));
    rules.in(VIEWER, getListNodeExecutionsForTaskMethod(), r -> projectOf(r.getTaskExecutionId()));
  }

  @SuppressWarnings("deprecation") // Flyte deprecates CreateDownloadLocation, and clients call it.
  private void data() {
    rules.in(LAUNCHER, getCreateUploadLocationMethod(), r -> r.getProject());
    rules.in(VIEWER, getCreateDownloadLinkMethod(), r -> projectOf(r.getNodeExecutionId()));
    rules.in(
        VIEWER, getGetDataMethod(), r -> FlyteUrl.parse(r.getFlyteUrl()).execution().getProject());
    rules.in(
        VIEWER,
        getCreateDownloadLocationMethod(),
        r -> BlobProjects.projectOf(r.getNativeUrl(), storeRoot));
  }

  /** What is built on another project's entity shows that entity to its own project's viewers. */
  private Stream<RequiredRole> building(String project, Message content) {
    return Stream.concat(
        Stream.of(new RequiredRole(LAUNCHER, project)),
        ProjectReferences.projectsIn(content, storeRoot).stream()
            .map(other -> new RequiredRole(VIEWER, other)));
  }

  /** A child takes its parent's cluster and deadline, and its place in the parent's record. */
  private Stream<RequiredRole> starting(
      String project, Message request, ExecutionMetadata metadata) {
    return Stream.concat(
        building(project, request),
        ifNamed(LAUNCHER, projectOf(metadata.getParentNodeExecution())));
  }

  private static Stream<RequiredRole> ifNamed(Role role, String project) {
    return project.isEmpty() ? Stream.empty() : Stream.of(new RequiredRole(role, project));
  }

  /** Cluster resources hold a project's quota and service account, which are not its own to set. */
  private static String owner(String project, MatchableResource kind) {
    return kind == MatchableResource.CLUSTER_RESOURCE ? Permissions.EVERY_PROJECT : project;
  }

  private static String owner(String project, MatchingAttributes attributes) {
    return attributes.hasClusterResourceAttributes() ? Permissions.EVERY_PROJECT : project;
  }

  private static String projectOf(NodeExecutionIdentifier node) {
    return node.getExecutionId().getProject();
  }

  /** An attempt belongs to its execution's project, wherever its task is registered. */
  private static String projectOf(TaskExecutionIdentifier attempt) {
    return projectOf(attempt.getNodeExecutionId());
  }
}
