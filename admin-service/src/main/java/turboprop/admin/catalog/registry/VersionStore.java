package turboprop.admin.catalog.registry;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TypedInterface;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.hibernate.reactive.mutiny.Mutiny;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.orm.HibernateSessions;

/** Stores and finds versions, in the same way for tasks, workflows and launch plans. */
@Singleton
public final class VersionStore {
  private static final String AMONG =
      "(project, domain, name, version) in (select * from unnest(%s::text[], %s::text[], %s::text[], %s::text[]))";

  /** A version's bytes, which retention searches for pointers to executions' data. */
  public record VersionBytes(long key, Instant createdAt, ByteString bytes) {}

  private final HibernateSessions sessions;

  VersionStore(HibernateSessions sessions) {
    this.sessions = sessions;
  }

  /** Stores the row and its name. If the id is taken, changes nothing and yields the stored row. */
  <R extends VersionRow> Uni<Optional<R>> addIfAbsent(VersionKind<R> kind, R row) {
    return sessions.writeAlone(
        IdentifierRules.describe(row.identifier()),
        session ->
            find(session, kind, row.identifier())
                .call(
                    taken ->
                        taken.isPresent()
                            ? Uni.createFrom().voidItem()
                            : NamedEntityStore.add(session, row.identifier())
                                .chain(() -> session.insert(row))));
  }

  /** Stores the row. If the id is taken, the refusal compares the two definitions. */
  <R extends VersionRow> Uni<Void> add(
      VersionKind<R> kind, R row, Function<R, Message> definition) {
    return addIfAbsent(kind, row)
        .invoke(
            taken -> {
              if (taken.isPresent()) {
                throw DuplicateVersions.refusal(
                    row.identifier(), definition.apply(taken.get()), definition.apply(row));
              }
            })
        .replaceWithVoid();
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
    String sql = "select * from %s where " + AMONG.formatted("$1", "$2", "$3", "$4");
    return select(sql.formatted(kind.table()), kind.entity(), columns(ids));
  }

  /** Those of the ids that are registered, and meet another list's terms with this prefix. */
  public Uni<Set<Identifier>> matching(
      ResourceType type, ListQuery list, String prefix, List<Identifier> ids) {
    ListQuery query =
        list.foreignQuery(prefix, VersionKind.of(type).listing(), ids.size())
            .where(AMONG.formatted("?", "?", "?", "?"), columns(ids));
    return sessions
        .page(query, query.select("project, domain, name, version"), Object[].class)
        .map(page -> Set.copyOf(page.map(row -> identifier(type, row)).items()));
  }

  <R extends VersionRow, T> Uni<Page<T>> list(
      VersionKind<R> kind, ListQuery query, Function<R, T> view) {
    return sessions
        .page(query, query.rowsOf(query.select("v.id"), "v.*", "v"), kind.entity())
        .map(page -> page.map(view));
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

  /** The interfaces of those of the tasks or workflows that are registered. */
  public Uni<Map<Identifier, TypedInterface>> interfaces(
      ResourceType type, Collection<Identifier> ids) {
    return findAll(VersionKind.described(type), ids)
        .map(
            rows ->
                rows.stream()
                    .collect(Collectors.toMap(VersionRow::identifier, DescribedRow::toInterface)));
  }

  /** The next keys of one kind of entity, in the order of registration. */
  public Uni<List<Long>> keysAfter(ResourceType type, long key, int limit) {
    String sql = "select id from %s where id > $1 order by id limit $2";
    return select(sql.formatted(VersionKind.of(type).table()), Long.class, key, limit);
  }

  public Uni<List<VersionBytes>> contents(ResourceType type, List<Long> keys) {
    return load(VersionKind.of(type), keys)
        .map(
            rows ->
                rows.stream()
                    .map(row -> new VersionBytes(row.key(), row.createdAt, row.content()))
                    .toList());
  }

  <R extends VersionRow> Uni<List<R>> load(VersionKind<R> kind, List<Long> keys) {
    Object array = keys.toArray(Long[]::new);
    return keys.isEmpty()
        ? Uni.createFrom().item(List.of())
        : select("select * from " + kind.table() + " where id = any($1)", kind.entity(), array);
  }

  private <R> Uni<List<R>> select(String sql, Class<R> result, Object... values) {
    return sessions.read(session -> HibernateSessions.select(session, sql, result, values));
  }

  private static Object[] columns(Collection<Identifier> ids) {
    return Stream.<Function<Identifier, String>>of(
            Identifier::getProject,
            Identifier::getDomain,
            Identifier::getName,
            Identifier::getVersion)
        .map(part -> ids.stream().map(part).toArray(String[]::new))
        .toArray();
  }

  private static Identifier identifier(ResourceType type, Object[] row) {
    return Identifier.newBuilder()
        .setResourceType(type)
        .setProject((String) row[0])
        .setDomain((String) row[1])
        .setName((String) row[2])
        .setVersion((String) row[3])
        .build();
  }
}
