package turboprop.admin.catalog.attribute;

import flyteidl.admin.ListMatchableAttributesResponse;
import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.ProjectAttributes;
import flyteidl.admin.ProjectAttributesDeleteResponse;
import flyteidl.admin.ProjectAttributesGetRequest;
import flyteidl.admin.ProjectAttributesGetResponse;
import flyteidl.admin.ProjectAttributesUpdateResponse;
import flyteidl.admin.ProjectDomainAttributes;
import flyteidl.admin.ProjectDomainAttributesDeleteResponse;
import flyteidl.admin.ProjectDomainAttributesGetResponse;
import flyteidl.admin.ProjectDomainAttributesUpdateResponse;
import flyteidl.admin.WorkflowAttributes;
import flyteidl.admin.WorkflowAttributesDeleteResponse;
import flyteidl.admin.WorkflowAttributesGetResponse;
import flyteidl.admin.WorkflowAttributesUpdateResponse;
import flyteidl.service.AdminServiceGrpc;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;

@Singleton
final class AttributeRpcs implements RpcProvider {
  private final AttributeStore attributes;
  private final Instance<ExecutionDefaults> defaults;

  AttributeRpcs(AttributeStore attributes, Instance<ExecutionDefaults> defaults) {
    this.attributes = attributes;
    this.defaults = defaults;
  }

  @Override
  public void register(Rpcs rpcs) {
    registerProjectLevel(rpcs);
    registerProjectDomainLevel(rpcs);
    registerWorkflowLevel(rpcs);
    rpcs.unary(
        AdminServiceGrpc.getListMatchableAttributesMethod(),
        (request, caller) ->
            attributes.list(request.getResourceType()).map(all -> visible(all, caller)));
  }

  private static ListMatchableAttributesResponse visible(
      List<MatchableAttributesConfiguration> all, Caller caller) {
    var response = ListMatchableAttributesResponse.newBuilder();
    all.stream()
        .filter(entry -> caller.permissions().allows(Role.VIEWER, entry.getProject()))
        .forEach(response::addConfigurations);
    return response.build();
  }

  private void registerProjectLevel(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getUpdateProjectAttributesMethod(),
        (request, caller) -> {
          var update = request.getAttributes();
          return attributes
              .update(AttributeScope.ofProject(update.getProject()), update.getMatchingAttributes())
              .replaceWith(ProjectAttributesUpdateResponse.getDefaultInstance());
        });
    rpcs.unary(
        AdminServiceGrpc.getGetProjectAttributesMethod(),
        (request, caller) ->
            ofProject(request)
                .map(
                    ProjectAttributes.newBuilder().setProject(request.getProject())
                        ::setMatchingAttributes)
                .map(
                    found ->
                        ProjectAttributesGetResponse.newBuilder().setAttributes(found).build()));
    rpcs.unary(
        AdminServiceGrpc.getDeleteProjectAttributesMethod(),
        (request, caller) ->
            attributes
                .delete(AttributeScope.ofProject(request.getProject()), request.getResourceType())
                .replaceWith(ProjectAttributesDeleteResponse.getDefaultInstance()));
  }

  private void registerProjectDomainLevel(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getUpdateProjectDomainAttributesMethod(),
        (request, caller) -> {
          var update = request.getAttributes();
          return attributes
              .update(
                  AttributeScope.ofDomain(update.getProject(), update.getDomain()),
                  update.getMatchingAttributes())
              .replaceWith(ProjectDomainAttributesUpdateResponse.getDefaultInstance());
        });
    rpcs.unary(
        AdminServiceGrpc.getGetProjectDomainAttributesMethod(),
        (request, caller) ->
            attributes
                .get(
                    AttributeScope.ofDomain(request.getProject(), request.getDomain()),
                    request.getResourceType())
                .map(
                    ProjectDomainAttributes.newBuilder()
                            .setProject(request.getProject())
                            .setDomain(request.getDomain())
                        ::setMatchingAttributes)
                .map(
                    found ->
                        ProjectDomainAttributesGetResponse.newBuilder()
                            .setAttributes(found)
                            .build()));
    rpcs.unary(
        AdminServiceGrpc.getDeleteProjectDomainAttributesMethod(),
        (request, caller) ->
            attributes
                .delete(
                    AttributeScope.ofDomain(request.getProject(), request.getDomain()),
                    request.getResourceType())
                .replaceWith(ProjectDomainAttributesDeleteResponse.getDefaultInstance()));
  }

  private void registerWorkflowLevel(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getUpdateWorkflowAttributesMethod(),
        (request, caller) -> {
          var update = request.getAttributes();
          return attributes
              .update(
                  AttributeScope.ofWorkflow(
                      update.getProject(), update.getDomain(), update.getWorkflow()),
                  update.getMatchingAttributes())
              .replaceWith(WorkflowAttributesUpdateResponse.getDefaultInstance());
        });
    rpcs.unary(
        AdminServiceGrpc.getGetWorkflowAttributesMethod(),
        (request, caller) ->
            attributes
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
                .map(
                    found ->
                        WorkflowAttributesGetResponse.newBuilder().setAttributes(found).build()));
    rpcs.unary(
        AdminServiceGrpc.getDeleteWorkflowAttributesMethod(),
        (request, caller) ->
            attributes
                .delete(
                    AttributeScope.ofWorkflow(
                        request.getProject(), request.getDomain(), request.getWorkflow()),
                    request.getResourceType())
                .replaceWith(WorkflowAttributesDeleteResponse.getDefaultInstance()));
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
