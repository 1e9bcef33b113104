package turboprop.admin.catalog.registry;

import flyteidl.admin.DescriptionEntity;
import flyteidl.admin.DescriptionEntityList;
import flyteidl.admin.DescriptionEntityListRequest;
import flyteidl.admin.ObjectGetRequest;
import flyteidl.admin.ResourceListRequest;
import flyteidl.core.Identifier;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.name.IdentifierRules;

/** The descriptions that tasks and workflows were registered with. */
@Singleton
@Typed(RpcProvider.class)
final class DescriptionRpcs extends AdminServiceImplBase implements RpcProvider {
  private final VersionStore versions;

  DescriptionRpcs(VersionStore versions) {
    this.versions = versions;
  }

  @Override
  public Uni<DescriptionEntity> getDescriptionEntity(ObjectGetRequest request) {
    Identifier id = request.getId();
    String absent = "The %s has no description".formatted(IdentifierRules.describe(id));
    return versions
        .get(VersionKind.described(id.getResourceType()), id)
        .map(row -> row.toDescription().orElseThrow(() -> new NotFound(absent)));
  }

  @Override
  public Uni<DescriptionEntityList> listDescriptionEntities(DescriptionEntityListRequest request) {
    IdentifierRules.check(request.getId());
    var kind = VersionKind.described(request.getResourceType());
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
                page.into(DescriptionEntityList.newBuilder()::addAllDescriptionEntities).build());
  }
}
