package turboprop.admin.catalog.registry;

import flyteidl.admin.NamedEntity;
import flyteidl.admin.NamedEntityGetRequest;
import flyteidl.admin.NamedEntityIdentifierList;
import flyteidl.admin.NamedEntityIdentifierListRequest;
import flyteidl.admin.NamedEntityList;
import flyteidl.admin.NamedEntityListRequest;
import flyteidl.admin.NamedEntityState;
import flyteidl.admin.NamedEntityUpdateRequest;
import flyteidl.admin.NamedEntityUpdateResponse;
import flyteidl.core.ResourceType;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.workflow.compiler.SingleTaskWorkflow;

/** Names, each with the description and state that all of its versions share. */
@Singleton
@Typed(RpcProvider.class)
final class NamedEntityRpcs extends AdminServiceImplBase implements RpcProvider {
  private static final int MAX_DESCRIPTION_LENGTH = 300;

  private final NamedEntityStore names;

  NamedEntityRpcs(NamedEntityStore names) {
    this.names = names;
  }

  @Override
  public Uni<NamedEntity> getNamedEntity(NamedEntityGetRequest request) {
    return names.get(request.getResourceType(), request.getId());
  }

  @Override
  public Uni<NamedEntityIdentifierList> listTaskIds(NamedEntityIdentifierListRequest request) {
    return listIds(ResourceType.TASK, request);
  }

  @Override
  public Uni<NamedEntityIdentifierList> listWorkflowIds(NamedEntityIdentifierListRequest request) {
    return listIds(ResourceType.WORKFLOW, request);
  }

  @Override
  public Uni<NamedEntityIdentifierList> listLaunchPlanIds(
      NamedEntityIdentifierListRequest request) {
    return listIds(ResourceType.LAUNCH_PLAN, request);
  }

  @Override
  public Uni<NamedEntityUpdateResponse> updateNamedEntity(NamedEntityUpdateRequest request) {
    var metadata = request.getMetadata();
    if (metadata.getDescription().codePoints().count() > MAX_DESCRIPTION_LENGTH) {
      throw new InvalidRequest(
          "description may have at most " + MAX_DESCRIPTION_LENGTH + " characters");
    }
    if (metadata.getState() == NamedEntityState.UNRECOGNIZED) {
      throw new InvalidRequest(metadata.getStateValue() + " is not a state of a named entity");
    }
    return names
        .update(request.getResourceType(), request.getId(), metadata)
        .replaceWith(NamedEntityUpdateResponse.getDefaultInstance());
  }

  @Override
  public Uni<NamedEntityList> listNamedEntities(NamedEntityListRequest request) {
    var query =
        NamedEntityStore.NAMES.query(
            request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken());
    if (request.getFilters().isEmpty()) {
      query.where("not starts_with(v.name, ?)", SingleTaskWorkflow.NAME_PREFIX);
    }
    return names
        .page(
            request.getResourceType(),
            VersionKind.within(query, request.getProject(), request.getDomain()))
        .map(page -> page.into(NamedEntityList.newBuilder()::addAllEntities).build());
  }

  /** As in Flyte, these three calls ignore their filters. */
  private Uni<NamedEntityIdentifierList> listIds(
      ResourceType type, NamedEntityIdentifierListRequest request) {
    var query =
        NamedEntityStore.NAMES.query(
            "", request.getSortBy(), request.getLimit(), request.getToken());
    return names
        .page(type, VersionKind.within(query, request.getProject(), request.getDomain()))
        .map(page -> page.map(NamedEntity::getId))
        .map(ids -> ids.into(NamedEntityIdentifierList.newBuilder()::addAllEntities).build());
  }
}
