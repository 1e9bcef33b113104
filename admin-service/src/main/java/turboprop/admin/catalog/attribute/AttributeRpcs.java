package turboprop.admin.catalog.attribute;

import flyteidl.admin.ListMatchableAttributesRequest;
import flyteidl.admin.ListMatchableAttributesResponse;
import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.ProjectAttributes;
import flyteidl.admin.ProjectAttributesDeleteRequest;
import flyteidl.admin.ProjectAttributesDeleteResponse;
import flyteidl.admin.ProjectAttributesGetRequest;
import flyteidl.admin.ProjectAttributesGetResponse;
import flyteidl.admin.ProjectAttributesUpdateRequest;
import flyteidl.admin.ProjectAttributesUpdateResponse;
import flyteidl.admin.ProjectDomainAttributes;
import flyteidl.admin.ProjectDomainAttributesDeleteRequest;
import flyteidl.admin.ProjectDomainAttributesDeleteResponse;
import flyteidl.admin.ProjectDomainAttributesGetRequest;
import flyteidl.admin.ProjectDomainAttributesGetResponse;
import flyteidl.admin.ProjectDomainAttributesUpdateRequest;
import flyteidl.admin.ProjectDomainAttributesUpdateResponse;
import flyteidl.admin.WorkflowAttributes;
import flyteidl.admin.WorkflowAttributesDeleteRequest;
import flyteidl.admin.WorkflowAttributesDeleteResponse;
import flyteidl.admin.WorkflowAttributesGetRequest;
import flyteidl.admin.WorkflowAttributesGetResponse;
import flyteidl.admin.WorkflowAttributesUpdateRequest;
import flyteidl.admin.WorkflowAttributesUpdateResponse;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Instance;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.api.RpcProvider;

@Singleton
@Typed(RpcProvider.class)
final class AttributeRpcs extends AdminServiceImplBase implements RpcProvider {
  private final AttributeStore attributes;
  private final Instance<ExecutionDefaults> defaults;

  AttributeRpcs(AttributeStore attributes, Instance<ExecutionDefaults> defaults) {
    this.attributes = attributes;
    this.defaults = defaults;
  }

  @Override
  public Uni<ListMatchableAttributesResponse> listMatchableAttributes(
      ListMatchableAttributesRequest request) {
    Caller caller = Caller.current();
    return attributes.list(request.getResourceType()).map(all -> visible(all, caller));
  }

  @Override
  public Uni<ProjectAttributesUpdateResponse> updateProjectAttributes(
      ProjectAttributesUpdateRequest request) {
    var update = request.getAttributes();
    return attributes
        .update(AttributeScope.ofProject(update.getProject()), update.getMatchingAttributes())
        .replaceWith(ProjectAttributesUpdateResponse.getDefaultInstance());
  }

  @Override
  public Uni<ProjectAttributesGetResponse> getProjectAttributes(
      ProjectAttributesGetRequest request) {
    return ofProject(request)
        .map(ProjectAttributes.newBuilder().setProject(request.getProject())::setMatchingAttributes)
        .map(found -> ProjectAttributesGetResponse.newBuilder().setAttributes(found).build());
  }

  @Override
  public Uni<ProjectAttributesDeleteResponse> deleteProjectAttributes(
      ProjectAttributesDeleteRequest request) {
    return attributes
        .delete(AttributeScope.ofProject(request.getProject()), request.getResourceType())
        .replaceWith(ProjectAttributesDeleteResponse.getDefaultInstance());
  }

  @Override
  public Uni<ProjectDomainAttributesUpdateResponse> updateProjectDomainAttributes(
      ProjectDomainAttributesUpdateRequest request) {
    var update = request.getAttributes();
    return attributes
        .update(
            AttributeScope.ofDomain(update.getProject(), update.getDomain()),
            update.getMatchingAttributes())
        .replaceWith(ProjectDomainAttributesUpdateResponse.getDefaultInstance());
  }

  @Override
  public Uni<ProjectDomainAttributesGetResponse> getProjectDomainAttributes(
      ProjectDomainAttributesGetRequest request) {
    return attributes
        .get(
            AttributeScope.ofDomain(request.getProject(), request.getDomain()),
            request.getResourceType())
        .map(
            ProjectDomainAttributes.newBuilder()
                    .setProject(request.getProject())
                    .setDomain(request.getDomain())
                ::setMatchingAttributes)
        .map(found -> ProjectDomainAttributesGetResponse.newBuilder().setAttributes(found).build());
  }

  @Override
  public Uni<ProjectDomainAttributesDeleteResponse> deleteProjectDomainAttributes(
      ProjectDomainAttributesDeleteRequest request) {
    return attributes
        .delete(
            AttributeScope.ofDomain(request.getProject(), request.getDomain()),
            request.getResourceType())
        .replaceWith(ProjectDomainAttributesDeleteResponse.getDefaultInstance());
  }

  @Override
  public Uni<WorkflowAttributesUpdateResponse> updateWorkflowAttributes(
      WorkflowAttributesUpdateRequest request) {
    var update = request.getAttributes();
    return attributes
        .update(
            AttributeScope.ofWorkflow(
                update.getProject(), update.getDomain(), update.getWorkflow()),
            update.getMatchingAttributes())
        .replaceWith(WorkflowAttributesUpdateResponse.getDefaultInstance());
  }

  @Override
  public Uni<WorkflowAttributesGetResponse> getWorkflowAttributes(
      WorkflowAttributesGetRequest request) {
    return attributes
        .get(
            AttributeScope.ofWorkflow(
                request.getProject(), request.getDomain(), request.getWorkflow()),
            request.getResourceType())
        .map(
            WorkflowAttributes.newBuilder()
                    .setProject(request.getProject())
                    .setDomain(request.getDomain())
                    .setWorkflow(request.getWorkflow())
                ::setMatchingAttributes)
        .map(found -> WorkflowAttributesGetResponse.newBuilder().setAttributes(found).build());
  }

  @Override
  public Uni<WorkflowAttributesDeleteResponse> deleteWorkflowAttributes(
      WorkflowAttributesDeleteRequest request) {
    return attributes
        .delete(
            AttributeScope.ofWorkflow(
                request.getProject(), request.getDomain(), request.getWorkflow()),
            request.getResourceType())
        .replaceWith(WorkflowAttributesDeleteResponse.getDefaultInstance());
  }

  private static ListMatchableAttributesResponse visible(
      List<MatchableAttributesConfiguration> all, Caller caller) {
    var response = ListMatchableAttributesResponse.newBuilder();
    all.stream()
        .filter(entry -> caller.permissions().allows(Role.VIEWER, entry.getProject()))
        .forEach(response::addConfigurations);
    return response.build();
  }

  /** A project always has an execution configuration: the server's fills its gaps. */
  private Uni<MatchingAttributes> ofProject(ProjectAttributesGetRequest request) {
    var scope = AttributeScope.ofProject(request.getProject());
    if (request.getResourceType() != MatchableResource.WORKFLOW_EXECUTION_CONFIG) {
      return attributes.get(scope, request.getResourceType());
    }
    return attributes
        .find(scope, request.getResourceType())
        .map(found -> found.orElse(MatchingAttributes.getDefaultInstance()))
        .map(
            stored ->
                AttributeKinds.withDefaults(
                    stored.getWorkflowExecutionConfig(), defaults.get().executionConfig()));
  }
}
