package turboprop.admin.base.listing;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;

/** One list request, which becomes a statement. A handler narrows it and then runs it. */
public final class ListQuery {
  /** A statement with its parameters, from $1. */
  public record Sql(String text, List<Object> parameters) {}

  /** The field is empty unless the condition tests one of the listed entity's own fields. */
  private record Condition(String sql, String field) {}

  private final ListSchema listing;
  private final List<FilterTerm> terms;
  private final String orderBy;
  private final PageWindow window;
  private final List<Condition> conditions = new ArrayList<>();
  private final List<FilterTerm> foreignTerms = new ArrayList<>();
  private final List<Object> parameters = new ArrayList<>();

  ListQuery(ListSchema listing, List<FilterTerm> terms, String orderBy, PageWindow window) {
    this.listing = listing;
    this.terms = terms;
    this.orderBy = orderBy;
    this.window = window;
    Map<ListSchema.Scope, List<String>> byScope = new LinkedHashMap<>();
    for (FilterTerm term : terms) {
      var scope = listing.scopeOf(term);
      String test = sql(term, scope.fields());
      if (listing.isOwn(term)) {
        conditions.add(new Condition(test, term.name()));
      } else {
        byScope.computeIfAbsent(scope, unused -> new ArrayList<>()).add(test);
      }
    }
    byScope.forEach(
        (scope, tests) -> where(scope.wrapper().replace("%s", String.join(" and ", tests))));
  }

  /** Adds a condition of the handler's own, in which each ? stands for the next value. */
  public ListQuery where(String condition, Object... values) {
    conditions.add(new Condition(bound(condition, values), ""));
    return this;
  }

  /** Requires the column to equal the value, unless the value is empty. */
  public ListQuery whereGiven(String column, String value) {
    return value.isEmpty() ? this : where(column + " = ?", value);
  }

  /** Requires the column to name a project that the holder of these permissions may view. */
  public ListQuery whereVisible(String column, Permissions permissions) {
    return permissions.allows(Role.VIEWER, Permissions.EVERY_PROJECT)
        ? this
        : where(column + " = any(?)", (Object) permissions.projects().toArray(String[]::new));
  }

  /** Whether the filter names this field of the listed entity, with or without its prefix. */
  public boolean filtersOn(String field) {
    return terms.stream().anyMatch(term -> listing.isOwn(term) && term.name().equals(field));
  }

  /** Whether the filter names nothing but these fields of the listed entity. */
  public boolean filtersOnlyOn(Set<String> fields) {
    return terms.stream().allMatch(term -> listing.isOwn(term) && fields.contains(term.name()));
  }

  /** Whether a term limits this field of the listed entity to some of these values. */
  public boolean confines(String field, Set<String> values) {
    return terms.stream()
        .filter(term -> listing.isOwn(term) && term.name().equals(field))
        .filter(
            term ->
                term.operator() == FilterOperator.EQ || term.operator() == FilterOperator.VALUE_IN)
        .anyMatch(term -> values.containsAll(List.of(term.value().split(";", -1))));
  }

  /** The text that a {@code contains} term looks for in this field, given with its prefix. */
  public Optional<String> searchIn(String field) {
    return terms.stream()
        .filter(term -> term.operator() == FilterOperator.CONTAINS && term.field().equals(field))
        .map(FilterTerm::value)
        .findFirst();
  }

  /** Whether a term with this prefix names a foreign field. The handler has to apply those. */
  public boolean hasForeignTerms(String prefix) {
    return foreignTerms.stream().anyMatch(term -> term.prefix().equals(prefix));
  }

  /** A query of the owner's listing, with the foreign terms that have this prefix. */
  public ListQuery foreignQuery(String prefix, ListSchema owner, int size) {
    var own = foreignTerms.stream().filter(term -> term.prefix().equals(prefix)).toList();
    return new ListQuery(owner, own, owner.uniqueKey(), new PageWindow(0, size));
  }

  /** How many of the list's rows it takes to fill the page and to know whether more follow. */
  public long rowsNeeded() {
    return window.offset() + window.size() + 1;
  }

  /** A copy whose page is the list's first rows. */
  public ListQuery firstRows(int size) {
    var copy = new ListQuery(listing, List.of(), orderBy, new PageWindow(0, size));
    copy.conditions.addAll(conditions);
    copy.parameters.addAll(parameters);
    return copy;
  }

  /** The statement. It asks for one row more than the page holds, to learn whether any follow. */
  public Sql select(String columns) {
    return paged(
        "select %s from %s where %s".formatted(columns, listing.from(), conditions(any -> true)));
  }

  /**
   * The same rows as {@link #select}, found by merging the first rows of several groups. Where an
   * index has each group in order, the cost does not depend on how large or how old the groups are.
   * The columns must include those that the list is sorted by.
   */
  public Sql selectMerged(String columns, ListGroups groups) {
    return paged(
        """
        select %1$s from (select * from (%2$s) %3$s where %4$s) grouped cross join lateral (
          select %1$s from %5$s where %6$s and %7$s order by %8$s limit %9$d) %3$s\
        """
            .formatted(
                columns,
                bound(groups.query(), groups.values().toArray()),
                groups.alias(),
                conditions(groups.fields()::contains),
                listing.from(),
                groups.membership(),
                conditions(field -> !groups.fields().contains(field)),
                orderBy,
                rowsNeeded()));
  }

  /** Reads the whole rows of the ids that another statement picked, often from an index alone. */
  public Sql rowsOf(Sql ids, String columns, String alias) {
    return new Sql(
        "select %s from %s where %s.id = any(array(select id from (%s) page)) order by %s"
            .formatted(columns, listing.from(), alias, ids.text(), orderBy),
        ids.parameters());
  }

  private Sql paged(String select) {
    var all = new ArrayList<>(parameters);
    all.add(window.size() + 1L);
    all.add(window.offset());
    return new Sql(
        "%s order by %s limit $%d offset $%d"
            .formatted(select, orderBy, all.size() - 1, all.size()),
        List.copyOf(all));
  }

  PageWindow window() {
    return window;
  }

  private String sql(FilterTerm term, Fields fields) {
    var column =
        fields
            .find(term.name())
            .orElseThrow(() -> term.refusal("the fields are " + fields.names()));
    Object value = column.type().parameterFor(term);
    if (column.sql().isEmpty()) {
      foreignTerms.add(term);
      return "true";
    }
    String cast = "::" + column.type().sqlType() + (term.operator().takesList() ? "[]" : "");
    return term.operator().sql(column.sql(), bind(value) + cast);
  }

  private String conditions(Predicate<String> byField) {
    List<String> chosen =
        conditions.stream().filter(each -> byField.test(each.field())).map(Condition::sql).toList();
    return chosen.isEmpty() ? "true" : "(" + String.join(") and (", chosen) + ")";
  }

  private String bound(String text, Object... values) {
    var sql = new StringBuilder(text);
    for (Object value : values) {
      int mark = sql.indexOf("?");
      sql.replace(mark, mark + 1, bind(value));
    }
    return sql.toString();
  }

  private String bind(Object value) {
    parameters.add(value);
    return "$" + parameters.size();
  }

  /**
   * Divides the rows of a list into groups, for {@link ListQuery#selectMerged}. Each row that the
   * list may show must be in exactly one.
   *
   * @param alias what the listing calls its table
   * @param query yields one row for each group. Each ? stands for the next of the values
   * @param fields those that a group's rows share. The query yields their columns, and a filter on
   *     them picks whole groups
   * @param membership whether a row of the table belongs to the group called {@code grouped}
   */
  public record ListGroups(
      String alias, String query, List<Object> values, Set<String> fields, String membership) {}
}
