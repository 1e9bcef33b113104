package turboprop.admin.catalog.registry;

import flyteidl.admin.NamedEntityState;
import flyteidl.core.Identifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.inject.Singleton;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.hibernate.reactive.mutiny.Mutiny;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.orm.HibernateSessions;

/** Stores and finds versions, in the same way for tasks, workflows and launch plans. */
@Singleton
final class VersionStore {
  private static final String ADD_NAME =
      """
      insert into admin.named_entities (resource_type, project, domain, name, state)
      values (:type, :project, :domain, :name, :state) on conflict do nothing
      """;
  private static final String KEYS_OF_IDS =
      """
      select id from %s where (project, domain, name, version) in
        (select * from unnest($1::text[], $2::text[], $3::text[], $4::text[]))
      """;

  private final HibernateSessions sessions;
  private final Pool pool;

  VersionStore(HibernateSessions sessions, @ReactiveDataSource("admin") Pool pool) {
    this.sessions = sessions;
    this.pool = pool;
  }

  /** Stores the row and its name. If its id is taken, changes nothing and yields what has it. */
  <R extends VersionRow> Uni<Optional<R>> addIfAbsent(VersionKind<R> kind, R row) {
    return sessions.writeAlone(
        IdentifierRules.describe(row.identifier()),
        session ->
            find(session, kind, row.identifier())
                .call(
                    taken -> taken.isPresent() ? Uni.createFrom().voidItem() : add(session, row)));
  }

  <R extends VersionRow> Uni<Optional<R>> find(VersionKind<R> kind, Identifier id) {
    return sessions.read(session -> find(session, kind, id));
  }

  <R extends VersionRow> Uni<R> get(VersionKind<R> kind, Identifier id) {
    Identifier checked = IdentifierRules.as(kind.type(), id);
    return find(kind, checked).map(found -> found.orElseThrow(() -> absent(checked)));
  }

  /** Those of the ids that are registered. The number of queries does not grow with theirs. */
  <R extends VersionRow> Uni<List<R>> findAll(VersionKind<R> kind, Collection<Identifier> ids) {
    if (ids.isEmpty()) {
      return Uni.createFrom().item(List.of());
    }
    var parts =
        Tuple.of(
            column(ids, Identifier::getProject),
            column(ids, Identifier::getDomain),
            column(ids, Identifier::getName),
            column(ids, Identifier::getVersion));
    return pool.preparedQuery(KEYS_OF_IDS.formatted(kind.table()))
        .execute(parts)
        .chain(
            rows -> {
              List<Long> keys = new ArrayList<>();
              rows.forEach(row -> keys.add(row.getLong(0)));
              return load(kind, keys);
            });
  }

  <R extends VersionRow, T> Uni<Page<T>> list(
      VersionKind<R> kind, ListQuery query, Function<R, T> view) {
    return Page.fetch(pool, query, "v.id", row -> row.getLong(0))
        .chain(
            page ->
                load(kind, page.items())
                    .map(rows -> new Page<>(rows.stream().map(view).toList(), page.token())));
  }

  static <R extends VersionRow> Uni<Optional<R>> find(
      Mutiny.StatelessSession session, VersionKind<R> kind, Identifier id) {
    return session
        .createSelectionQuery(
            "from "
                + kind.entity().getSimpleName()
                + " v where v.project = :project and v.domain = :domain"
                + " and v.name = :name and v.version = :version",
            kind.entity())
        .setParameter("project", id.getProject())
        .setParameter("domain", id.getDomain())
        .setParameter("name", id.getName())
        .setParameter("version", id.getVersion())
        .getSingleResultOrNull()
        .map(Optional::ofNullable);
  }

  static NotFound absent(Identifier id) {
    return new NotFound("There is no " + IdentifierRules.describe(id));
  }

  /** The rows, in the order of their keys. */
  private <R extends VersionRow> Uni<List<R>> load(VersionKind<R> kind, List<Long> keys) {
    String sql =
        "select v.* from unnest(cast(cast(:keys as text) as bigint[])) with ordinality as k (id, place)"
            + " join %s v on v.id = k.id order by k.place".formatted(kind.table());
    String array = keys.toString().replace('[', '{').replace(']', '}');
    return sessions.read(
        session ->
            session
                .createNativeQuery(sql, kind.entity())
                .setParameter("keys", array)
                .getResultList());
  }

  private static Uni<Void> add(Mutiny.StatelessSession session, VersionRow row) {
    var state =
        IdentifierRules.isGenerated(row.name)
            ? NamedEntityState.SYSTEM_GENERATED
            : NamedEntityState.NAMED_ENTITY_ACTIVE;
    return session
        .createNativeQuery(ADD_NAME)
        .setParameter("type", row.resourceType().getNumber())
        .setParameter("project", row.project)
        .setParameter("domain", row.domain)
        .setParameter("name", row.name)
        .setParameter("state", state.getNumber())
        .executeUpdate()
        .chain(() -> session.insert(row));
  }

  private static String[] column(Collection<Identifier> ids, Function<Identifier, String> part) {
    return ids.stream().map(part).toArray(String[]::new);
  }
}
