package turboprop.admin.read.execution;

import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionState;
import flyteidl.admin.ResourceListRequest;
import flyteidl.core.ResourceType;
import flyteidl.core.WorkflowExecution;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.ListQuery.ListGroups;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.catalog.registry.NamedEntityStore;
import turboprop.admin.read.execution.CatalogFilter.VersionColumns;
import turboprop.admin.store.ExecutionListings;
import turboprop.admin.store.ExecutionViewSql;

/**
 * Finds a page of executions without reading the whole table. It picks the page's ids first, from
 * an index alone where it can, and then reads only their rows.
 */
@Singleton
final class ExecutionPages {
  /** A search that matches more names than this is likely to fill a page from the newest rows. */
  static final int MAX_NAMES = 200;

  private static final String KEYS = "e.id, e.created_at";

  private static final Set<String> KIND = Set.of("phase", "mode", "state");
  private static final Set<String> KIND_AND_AGE =
      Set.of("phase", "mode", "state", "created_at", "execution_created_at");

  private static final Set<String> UNFINISHED =
      Stream.of(WorkflowExecution.Phase.values())
          .filter(phase -> !Phases.isFinal(phase))
          .map(Enum::name)
          .collect(Collectors.toUnmodifiableSet());

  /** Executions are indexed by each of these names, and the catalog has all of their values. */
  private static final List<VersionColumns> VERSIONS =
      List.of(
          new VersionColumns(ResourceType.WORKFLOW, "workflow_"),
          new VersionColumns(ResourceType.LAUNCH_PLAN, "launch_"),
          new VersionColumns(ResourceType.TASK, "launch_"));

  private final Pool pool;
  private final NamedEntityStore names;
  private final CatalogFilter catalog;

  ExecutionPages(
      @ReactiveDataSource("admin") Pool pool, NamedEntityStore names, CatalogFilter catalog) {
    this.pool = pool;
    this.names = names;
    this.catalog = catalog;
  }

  Uni<Page<Execution>> fetch(ResourceListRequest request) {
    ListQuery query = query(request);
    return groups(request, query)
        .call(
            groups ->
                catalog.apply(
                    query, VERSIONS, (first, also) -> select(first, KEYS + ", " + also, groups)))
        .map(groups -> query.rowsOf(select(query, KEYS, groups), ExecutionViewSql.COLUMNS, "e"))
        .chain(sql -> Page.fetch(pool, query, sql, ExecutionView::listed));
  }

  private static ListQuery.Sql select(
      ListQuery query, String columns, Optional<ListGroups> groups) {
    return groups
        .map(each -> query.selectMerged(columns, each))
        .orElseGet(() -> query.select(columns));
  }

  private static ListQuery query(ResourceListRequest request) {
    ListQuery query =
        ExecutionListings.EXECUTIONS
            .query(
                request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken())
            .where("e.project = ?", request.getId().getProject())
            .where("e.domain = ?", request.getId().getDomain())
            .whereGiven("e.name", request.getId().getName());
    return query.filtersOn("state")
        ? query
        : query.where("e.state = " + ExecutionState.EXECUTION_ACTIVE_VALUE);
  }

  /** The groups that an index has in the list's order, if the filter picks some. */
  private Uni<Optional<ListGroups>> groups(ResourceListRequest request, ListQuery query) {
    String order = request.getSortBy().getKey();
    boolean isByAge = order.equals("created_at") || order.equals("execution_created_at");
    if (!isByAge || !request.getId().getName().isEmpty()) {
      return Uni.createFrom().item(Optional.empty());
    }
    for (VersionColumns name : VERSIONS) {
      Optional<String> text = query.searchIn(name.filterPrefix() + ".name");
      if (text.isPresent()) {
        // A name's executions only grow in number, while the unfinished ones are limited.
        return query.confines("phase", UNFINISHED)
            ? Uni.createFrom().item(Optional.of(kinds(request)))
            : named(name, text.get());
      }
    }
    boolean isByKind =
        KIND.stream().anyMatch(query::filtersOn) && query.filtersOnlyOn(KIND_AND_AGE);
    return Uni.createFrom().item(isByKind ? Optional.of(kinds(request)) : Optional.empty());
  }

  private static ListGroups kinds(ResourceListRequest request) {
    return new ListGroups(
        "e",
        ExecutionListings.KINDS,
        List.of(request.getId().getProject(), request.getId().getDomain()),
        KIND,
        "(e.phase, e.mode, e.state) = (grouped.phase, grouped.mode, grouped.state)");
  }

  private Uni<Optional<ListGroups>> named(VersionColumns name, String text) {
    return names
        .search(name.type(), text, MAX_NAMES + 1)
        .map(all -> all.size() > MAX_NAMES ? Optional.empty() : Optional.of(named(name, all)));
  }

  private static ListGroups named(VersionColumns name, List<String> values) {
    Object distinct = values.stream().distinct().toArray(String[]::new);
    return new ListGroups(
        "e",
        "select unnest(?::text[]) as name",
        List.of(distinct),
        Set.of(),
        "e." + name.prefix() + "name = grouped.name");
  }
}
