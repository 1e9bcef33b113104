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
import turboprop.admin.base.orm.HibernateSessions;

/** Stores and finds versions, in the same way for tasks, workflows and launch plans. */
@Singleton
final class Shelves {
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

  Shelves(HibernateSessions sessions, @ReactiveDataSource("admin") Pool pool) {
    this.sessions = sessions;
    this.pool = pool;
  }

  /** Stores the row and its name. If its id is taken, changes nothing and yields what has it. */
  <R extends VersionRow> Uni<Optional<R>> addIfAbsent(Shelf<R> shelf, R row) {
    return sessions.writeAlone(
        Names.describe(row.identifier()),
        session ->
            find(session, shelf, row.identifier())
                .call(
                    taken -> taken.isPresent() ? Uni.createFrom().voidItem() : add(session, row)));
  }

  <R extends VersionRow> Uni<Optional<R>> find(Shelf<R> shelf, Identifier id) {
    return sessions.read(session -> find(session, shelf, id));
  }

  <R extends VersionRow> Uni<R> get(Shelf<R> shelf, Identifier id) {
    Identifier checked = Names.as(shelf.type(), id);
    return find(shelf, checked).map(found -> found.orElseThrow(() -> absent(checked)));
  }

  /** Those of the ids that are registered. The number of queries does not grow with theirs. */
  <R extends VersionRow> Uni<List<R>> findAll(Shelf<R> shelf, Collection<Identifier> ids) {
    if (ids.isEmpty()) {
      return Uni.createFrom().item(List.of());
    }
    var parts =
        Tuple.of(
            column(ids, Identifier::getProject),
            column(ids, Identifier::getDomain),
            column(ids, Identifier::getName),
            column(ids, Identifier::getVersion));
    return pool.preparedQuery(KEYS_OF_IDS.formatted(shelf.table()))
        .execute(parts)
        .chain(
            rows -> {
              List<Long> keys = new ArrayList<>();
              rows.forEach(row -> keys.add(row.getLong(0)));
              return load(shelf, keys);
            });
  }

  <R extends VersionRow, T> Uni<Page<T>> list(
      Shelf<R> shelf, ListQuery query, Function<R, T> view) {
    return Page.fetch(pool, query, "v.id", row -> row.getLong(0))
        .chain(
            page ->
                load(shelf, page.items())
                    .map(rows -> new Page<>(rows.stream().map(view).toList(), page.token())));
  }

  static <R extends VersionRow> Uni<Optional<R>> find(
      Mutiny.StatelessSession session, Shelf<R> shelf, Identifier id) {
    return session
        .createSelectionQuery(
            "from "
                + shelf.entity().getSimpleName()
                + " v where v.project = :project and v.domain = :domain"
                + " and v.name = :name and v.version = :version",
            shelf.entity())
        .setParameter("project", id.getProject())
        .setParameter("domain", id.getDomain())
        .setParameter("name", id.getName())
        .setParameter("version", id.getVersion())
        .getSingleResultOrNull()
        .map(Optional::ofNullable);
  }

  static NotFound absent(Identifier id) {
    return new NotFound("There is no " + Names.describe(id));
  }

  /** The rows, in the order of their keys. */
  private <R extends VersionRow> Uni<List<R>> load(Shelf<R> shelf, List<Long> keys) {
    String sql =
        "select v.* from unnest(cast(cast(:keys as text) as bigint[])) with ordinality as k (id, place)"
            + " join %s v on v.id = k.id order by k.place".formatted(shelf.table());
    String array = keys.toString().replace('[', '{').replace(']', '}');
    return sessions.read(
        session ->
            session
                .createNativeQuery(sql, shelf.entity())
                .setParameter("keys", array)
                .getResultList());
  }

  private static Uni<Void> add(Mutiny.StatelessSession session, VersionRow row) {
    var state =
        Names.isGenerated(row.name)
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
