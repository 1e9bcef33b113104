package turboprop.admin.catalog.registry;

import flyteidl.admin.NamedEntity;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.NamedEntityMetadata;
import flyteidl.admin.NamedEntityState;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.hibernate.reactive.mutiny.Mutiny;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.listing.Fields;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.ListSchema;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.orm.HibernateSessions;

/** The names of tasks, workflows and launch plans. A name is added with its first version. */
@Singleton
public final class NamedEntityStore {
  private static final Set<ResourceType> TYPES =
      EnumSet.of(ResourceType.TASK, ResourceType.WORKFLOW, ResourceType.LAUNCH_PLAN);
  private static final Fields FIELDS =
      Fields.of()
          .text("project", "v.project")
          .text("domain", "v.domain")
          .text("name", "v.name")
          .text("description", "v.description")
          .enumNumber("state", "v.state", NamedEntityState.getDescriptor())
          .timestamp("created_at", "v.created_at")
          .timestamp("updated_at", "v.updated_at");
  static final ListSchema NAMES =
      ListSchema.of("entities", "admin.named_entities v", FIELDS, "v.name")
          .joined("named_entity_metadata", FIELDS);

  private static final String ADD =
      """
      insert into admin.named_entities (resource_type, project, domain, name, state)
      values ($1, $2, $3, $4, $5) on conflict do nothing
      """;
  private static final String UPDATE =
      """
      update admin.named_entities set description = $5, state = $6, updated_at = now()
      where (resource_type, project, domain, name) = ($1, $2, $3, $4)
      """;
  private static final String SEARCH =
      "select name from admin.named_entities where resource_type = $1 and strpos(name, $2) > 0 limit $3";

  private final HibernateSessions sessions;

  NamedEntityStore(HibernateSessions sessions) {
    this.sessions = sessions;
  }

  /** The names that contain the text, in all projects, as executions can run another project's. */
  public Uni<List<String>> search(ResourceType type, String text, int limit) {
    return sessions.read(
        session ->
            HibernateSessions.select(session, SEARCH, String.class, type.getNumber(), text, limit));
  }

  static Uni<?> add(Mutiny.StatelessSession session, Identifier id) {
    int state =
        IdentifierRules.isGenerated(id.getName())
            ? NamedEntityState.SYSTEM_GENERATED_VALUE
            : NamedEntityState.NAMED_ENTITY_ACTIVE_VALUE;
    return HibernateSessions.change(
        session,
        ADD,
        id.getResourceTypeValue(),
        id.getProject(),
        id.getDomain(),
        id.getName(),
        state);
  }

  Uni<NamedEntity> get(ResourceType type, NamedEntityIdentifier id) {
    IdentifierRules.check(id);
    var key = new NamedEntityRow.Key(numberOf(type), id.getProject(), id.getDomain(), id.getName());
    return sessions
        .read(session -> session.get(NamedEntityRow.class, key))
        .onItem()
        .ifNull()
        .failWith(() -> absent(type, id))
        .map(NamedEntityRow::toEntity);
  }

  Uni<?> update(ResourceType type, NamedEntityIdentifier id, NamedEntityMetadata metadata) {
    IdentifierRules.check(id);
    Object[] values = {
      numberOf(type),
      id.getProject(),
      id.getDomain(),
      id.getName(),
      metadata.getDescription(),
      metadata.getStateValue()
    };
    return sessions
        .write(session -> HibernateSessions.change(session, UPDATE, values))
        .invoke(
            changed -> {
              if (changed == 0) {
                throw absent(type, id);
              }
            });
  }

  Uni<Page<NamedEntity>> page(ResourceType type, ListQuery query) {
    var sql =
        query
            .where("v.resource_type = ?", numberOf(type))
            .select("resource_type, project, domain, name, description, state");
    return sessions
        .page(query, sql, NamedEntityRow.class)
        .map(page -> page.map(NamedEntityRow::toEntity));
  }

  private static int numberOf(ResourceType type) {
    if (!TYPES.contains(type)) {
      throw new InvalidRequest("resource_type must be one of %s, got %s".formatted(TYPES, type));
    }
    return type.getNumber();
  }

  private static NotFound absent(ResourceType type, NamedEntityIdentifier id) {
    return new NotFound(
        "There is no %s %s".formatted(IdentifierRules.noun(type), IdentifierRules.describe(id)));
  }
}
