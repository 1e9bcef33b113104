package turboprop.admin.catalog.registry;

import flyteidl.admin.NamedEntity;
import flyteidl.admin.NamedEntityGetRequest;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.NamedEntityIdentifierList;
import flyteidl.admin.NamedEntityIdentifierListRequest;
import flyteidl.admin.NamedEntityList;
import flyteidl.admin.NamedEntityListRequest;
import flyteidl.admin.NamedEntityMetadata;
import flyteidl.admin.NamedEntityState;
import flyteidl.admin.NamedEntityUpdateRequest;
import flyteidl.admin.NamedEntityUpdateResponse;
import flyteidl.core.ResourceType;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.listing.Fields;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.ListSchema;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.workflow.compiler.SingleTaskWorkflow;

/** Names, each with the description and state that all of its versions share. */
@Singleton
@Typed(RpcProvider.class)
final class NamedEntityRpcs extends AdminServiceImplBase implements RpcProvider {
  private static final int MAX_DESCRIPTION_LENGTH = 300;
  private static final Set<ResourceType> TYPES =
      EnumSet.of(ResourceType.TASK, ResourceType.WORKFLOW, ResourceType.LAUNCH_PLAN);

  private static final String COLUMNS = "resource_type, project, domain, name, description, state";
  private static final String ONE =
      " where (resource_type, project, domain, name) = ($1, $2, $3, $4)";
  private static final String GET = "select " + COLUMNS + " from admin.named_entities" + ONE;
  private static final String UPDATE =
      "update admin.named_entities set description = $5, state = $6, updated_at = now()"
          + ONE
          + " returning "
          + COLUMNS;

  private static final Fields FIELDS =
      Fields.of()
          .text("project", "v.project")
          .text("domain", "v.domain")
          .text("name", "v.name")
          .text("description", "v.description")
          .enumNumber("state", "v.state", NamedEntityState.getDescriptor())
          .timestamp("created_at", "v.created_at")
          .timestamp("updated_at", "v.updated_at");
  private static final ListSchema NAMES =
      ListSchema.of("entities", "admin.named_entities v", FIELDS, "v.name")
          .joined("named_entity_metadata", FIELDS);

  private final Pool pool;

  NamedEntityRpcs(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  @Override
  public Uni<NamedEntity> getNamedEntity(NamedEntityGetRequest request) {
    return one(GET, request.getResourceType(), request.getId());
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
    return one(
            UPDATE,
            request.getResourceType(),
            request.getId(),
            metadata.getDescription(),
            metadata.getStateValue())
        .replaceWith(NamedEntityUpdateResponse.getDefaultInstance());
  }

  @Override
  public Uni<NamedEntityList> listNamedEntities(NamedEntityListRequest request) {
    var query =
        NAMES.query(
            request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken());
    if (request.getFilters().isEmpty()) {
      query.where("not starts_with(v.name, ?)", SingleTaskWorkflow.NAME_PREFIX);
    }
    return page(
            request.getResourceType(),
            VersionKind.within(query, request.getProject(), request.getDomain()))
        .map(
            page ->
                NamedEntityList.newBuilder()
                    .addAllEntities(page.items())
                    .setToken(page.token())
                    .build());
  }

  /** As in Flyte, these three calls ignore their filters. */
  private Uni<NamedEntityIdentifierList> listIds(
      ResourceType type, NamedEntityIdentifierListRequest request) {
    var query = NAMES.query("", request.getSortBy(), request.getLimit(), request.getToken());
    return page(type, VersionKind.within(query, request.getProject(), request.getDomain()))
        .map(
            page ->
                NamedEntityIdentifierList.newBuilder()
                    .addAllEntities(page.items().stream().map(NamedEntity::getId).toList())
                    .setToken(page.token())
                    .build());
  }

  private Uni<Page<NamedEntity>> page(ResourceType type, ListQuery query) {
    return Page.fetch(
        pool, query.where("v.resource_type = ?", numberOf(type)), COLUMNS, NamedEntityRpcs::read);
  }

  private Uni<NamedEntity> one(
      String sql, ResourceType type, NamedEntityIdentifier id, Object... more) {
    IdentifierRules.check(id);
    var parameters = Tuple.of(numberOf(type), id.getProject(), id.getDomain(), id.getName());
    List.of(more).forEach(parameters::addValue);
    return pool.preparedQuery(sql)
        .execute(parameters)
        .map(
            rows -> {
              if (rows.size() == 0) {
                throw new NotFound(
                    "There is no %s %s"
                        .formatted(IdentifierRules.noun(type), IdentifierRules.describe(id)));
              }
              return read(rows.iterator().next());
            });
  }

  private static int numberOf(ResourceType type) {
    if (!TYPES.contains(type)) {
      throw new InvalidRequest("resource_type must be one of %s, got %s".formatted(TYPES, type));
    }
    return type.getNumber();
  }

  private static NamedEntity read(Row row) {
    return NamedEntity.newBuilder()
        .setResourceTypeValue(row.getInteger("resource_type"))
        .setId(
            NamedEntityIdentifier.newBuilder()
                .setProject(row.getString("project"))
                .setDomain(row.getString("domain"))
                .setName(row.getString("name")))
        .setMetadata(
            NamedEntityMetadata.newBuilder()
                .setDescription(row.getString("description"))
                .setStateValue(row.getInteger("state")))
        .build();
  }
}
