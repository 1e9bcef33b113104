package turboprop.admin.catalog.registry;

import flyteidl.admin.DescriptionEntity;
import flyteidl.admin.DescriptionEntityList;
import flyteidl.admin.DescriptionEntityListRequest;
import flyteidl.admin.ResourceListRequest;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.service.AdminServiceGrpc;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.name.IdentifierRules;

/** The descriptions that tasks and workflows were registered with. */
@Singleton
final class DescriptionRpcs implements RpcProvider {
  private final VersionStore versions;

  DescriptionRpcs(VersionStore versions) {
    this.versions = versions;
  }

  @Override
  public void register(Rpcs rpcs) {
    rpcs.unary(
        AdminServiceGrpc.getGetDescriptionEntityMethod(),
        (request, caller) -> get(request.getId()));
    rpcs.unary(
        AdminServiceGrpc.getListDescriptionEntitiesMethod(), (request, caller) -> list(request));
  }

  private Uni<DescriptionEntity> get(Identifier id) {
    return versions
        .get(kindOf(id.getResourceType()), id)
        .map(
            row ->
                row.toDescription()
                    .orElseThrow(
                        () ->
                            new NotFound(
                                "The %s has no description"
                                    .formatted(IdentifierRules.describe(id)))));
  }

  private Uni<DescriptionEntityList> list(DescriptionEntityListRequest request) {
    IdentifierRules.check(request.getId());
    var kind = kindOf(request.getResourceType());
    var asked =
        ResourceListRequest.newBuilder()
            .setId(request.getId())
            .setFilters(request.getFilters())
            .setSortBy(request.getSortBy())
            .setLimit(request.getLimit())
            .setToken(request.getToken())
            .build();
    return versions
        .list(
            kind,
            kind.query(asked).where("v.description is not null"),
            row -> row.toDescription().orElseThrow())
        .map(
            page ->
                DescriptionEntityList.newBuilder()
                    .addAllDescriptionEntities(page.items())
                    .setToken(page.token())
                    .build());
  }

  private static VersionKind<? extends DescribedRow> kindOf(ResourceType type) {
    return switch (type) {
      case TASK -> VersionKind.TASKS;
      case WORKFLOW -> VersionKind.WORKFLOWS;
      default ->
          throw new InvalidRequest(
              "Only tasks and workflows have descriptions, and resource_type is " + type);
    };
  }
}
