package turboprop.admin.read.execution;

import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.catalog.registry.VersionStore;

/**
 * Applies the terms of a filter that only the catalog can test, such as {@code launch_plan.state}.
 * It asks the catalog about the versions that the list's first rows name, and looks further only if
 * too few of those rows match. So its cost does not grow with the catalog.
 */
@Singleton
final class CatalogFilter {
  private static final String COUNT_BY_VERSIONS =
      "select %1$s, row(%1$s)::text as versions, count(*) from (%2$s) candidates group by %1$s";

  /** The four columns, all with this prefix, in which a listed row names a registered version. */
  record VersionColumns(ResourceType type, String prefix) {
    String filterPrefix() {
      return type.name().toLowerCase(Locale.ROOT);
    }

    Identifier of(Row row) {
      return Stored.identifier(row, type, prefix);
    }
  }

  private final Pool pool;
  private final VersionStore catalog;

  CatalogFilter(@ReactiveDataSource("admin") Pool pool, VersionStore catalog) {
    this.pool = pool;
    this.catalog = catalog;
  }

  /** Narrows the query. {@code select} makes the list's statement from a query and its columns. */
  Uni<ListQuery> apply(
      ListQuery query,
      List<VersionColumns> named,
      BiFunction<ListQuery, String, ListQuery.Sql> select) {
    var tested = named.stream().filter(each -> query.hasForeignTerms(each.filterPrefix())).toList();
    return tested.isEmpty()
        ? Uni.createFrom().item(query)
        : narrow(query, tested, select, 4 * query.rowsNeeded());
  }

  private Uni<ListQuery> narrow(
      ListQuery query,
      List<VersionColumns> tested,
      BiFunction<ListQuery, String, ListQuery.Sql> select,
      long limit) {
    String columns =
        tested.stream()
            .map(each -> "%1$sproject, %1$sdomain, %1$sname, %1$sversion".formatted(each.prefix()))
            .distinct()
            .collect(Collectors.joining(", "));
    int size = (int) Math.min(limit, Integer.MAX_VALUE);
    ListQuery.Sql first = select.apply(query.firstRows(size), columns);
    var sql =
        new ListQuery.Sql(COUNT_BY_VERSIONS.formatted(columns, first.text()), first.parameters());
    return Page.rows(pool, sql)
        .chain(
            groups ->
                matching(query, tested, groups)
                    .chain(
                        kept ->
                            // Twice the need, since rows can leave the list before it is read.
                            count(groups) <= size || count(kept) >= 2 * query.rowsNeeded()
                                ? Uni.createFrom().item(confine(query, columns, kept))
                                : narrow(query, tested, select, 16 * limit)));
  }

  private Uni<List<Row>> matching(ListQuery query, List<VersionColumns> tested, List<Row> groups) {
    if (tested.isEmpty() || groups.isEmpty()) {
      return Uni.createFrom().item(groups);
    }
    VersionColumns next = tested.get(0);
    return catalog
        .matching(next.type(), query, next.filterPrefix(), groups.stream().map(next::of).toList())
        .map(ids -> groups.stream().filter(group -> ids.contains(next.of(group))).toList())
        .chain(kept -> matching(query, tested.subList(1, tested.size()), kept));
  }

  /**
   * Tests each row and makes no join, so that PostgreSQL still reads an index in the list's order.
   */
  private static ListQuery confine(ListQuery query, String columns, List<Row> kept) {
    Object versions = kept.stream().map(row -> row.getString("versions")).toArray(String[]::new);
    return kept.isEmpty()
        ? query.where("false")
        : query.where("row(" + columns + ")::text = any(?)", versions);
  }

  private static long count(List<Row> groups) {
    return groups.stream().mapToLong(group -> group.getLong("count")).sum();
  }
}
