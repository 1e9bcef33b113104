package turboprop.admin.listing;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import turboprop.admin.api.Permissions;
import turboprop.admin.api.Role;

/** One list request on its way to SQL. A handler narrows it, then hands it to {@link Page}. */
public final class ListQuery {
  /** A statement with its parameters, from $1. */
  public record Sql(String text, List<Object> parameters) {}

  private final Listing listing;
  private final List<Term> terms;
  private final String orderBy;
  private final Window window;
  private final List<String> conditions = new ArrayList<>();
  private final List<Object> parameters = new ArrayList<>();

  ListQuery(Listing listing, List<Term> terms, String orderBy, Window window) {
    this.listing = listing;
    this.terms = terms;
    this.orderBy = orderBy;
    this.window = window;
    Map<Listing.Scope, List<String>> byScope = new LinkedHashMap<>();
    for (Term term : terms) {
      var scope = listing.scopeOf(term);
      byScope.computeIfAbsent(scope, unused -> new ArrayList<>()).add(sql(term, scope.fields()));
    }
    byScope.forEach(
        (scope, tests) ->
            conditions.add(scope.wrapper().replace("%s", String.join(" and ", tests))));
  }

  /** Adds a condition of the handler's own, in which each ? stands for the next value. */
  public ListQuery where(String condition, Object... values) {
    var sql = new StringBuilder(condition);
    for (Object value : values) {
      int mark = sql.indexOf("?");
      sql.replace(mark, mark + 1, bind(value));
    }
    conditions.add(sql.toString());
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

  /** The statement. It asks for one row more than the page holds, to learn whether any follow. */
  public Sql select(String columns) {
    var all = new ArrayList<>(parameters);
    all.add(window.size() + 1L);
    all.add(window.offset());
    String where =
        conditions.isEmpty() ? "" : " where (" + String.join(") and (", conditions) + ")";
    return new Sql(
        "select %s from %s%s order by %s limit $%d offset $%d"
            .formatted(columns, listing.from(), where, orderBy, all.size() - 1, all.size()),
        List.copyOf(all));
  }

  Window window() {
    return window;
  }

  private String sql(Term term, Fields fields) {
    var column =
        fields
            .find(term.name())
            .orElseThrow(() -> term.refusal("the fields are " + fields.names()));
    String cast = "::" + column.type().sqlType() + (term.operator().takesList() ? "[]" : "");
    return term.operator().sql(column.sql(), bind(column.type().parameterFor(term)) + cast);
  }

  private String bind(Object value) {
    parameters.add(value);
    return "$" + parameters.size();
  }
}
