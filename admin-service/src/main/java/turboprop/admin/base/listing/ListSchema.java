package turboprop.admin.base.listing;

import flyteidl.admin.Sort;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import turboprop.admin.base.error.InvalidRequest;

/** What one list call selects from, and the fields and prefixes that it admits. Immutable. */
public final class ListSchema {
  /** The fields behind a prefix. Their terms are joined by "and" and replace the wrapper's %s. */
  record Scope(Fields fields, String wrapper) {}

  private final String from;
  private final Fields own;
  private final String uniqueKey;
  private final SortedMap<String, Scope> scopes;

  private ListSchema(String from, Fields own, String uniqueKey, Map<String, Scope> scopes) {
    this.from = from;
    this.own = own;
    this.uniqueKey = uniqueKey;
    this.scopes = new TreeMap<>(scopes);
  }

  /**
   * Declares a listing.
   *
   * @param prefix the optional prefix of the entity's own fields, without its dot
   * @param from the SQL after "from", with any joins that yield one row per entity
   * @param uniqueKey a column, or several with commas between, that no two rows share. It breaks
   *     ties, and is the order when a request names none
   */
  public static ListSchema of(String prefix, String from, Fields fields, String uniqueKey) {
    return new ListSchema(from, fields, uniqueKey, Map.of()).joined(prefix, fields);
  }

  /** Admits a prefix whose fields are columns of the "from" clause. */
  public ListSchema joined(String prefix, Fields fields) {
    return guarded(prefix, "%s", fields);
  }

  /**
   * Admits a prefix whose terms, joined by "and", replace the %s of a condition. With {@code exists
   * (select from tags g where g.owner = e.id and %s)}, all the terms test the same tag.
   */
  public ListSchema guarded(String prefix, String condition, Fields fields) {
    var more = new TreeMap<>(scopes);
    more.put(prefix, new Scope(fields, condition));
    return new ListSchema(from, own, uniqueKey, more);
  }

  /** Starts a query from the four fields that every list request has. */
  public ListQuery query(String filters, Sort sort, int limit, String token) {
    return new ListQuery(
        this, FilterTerm.parseAll(filters), orderBy(sort), PageWindow.of(limit, token));
  }

  String from() {
    return from;
  }

  String uniqueKey() {
    return uniqueKey;
  }

  boolean isOwn(FilterTerm term) {
    return scopeOf(term).fields().equals(own);
  }

  Scope scopeOf(FilterTerm term) {
    var scope = term.prefix().isEmpty() ? new Scope(own, "%s") : scopes.get(term.prefix());
    if (scope == null) {
      throw term.refusal("the prefixes are " + scopes.keySet());
    }
    return scope;
  }

  private String orderBy(Sort sort) {
    if (sort.getKey().isEmpty()) {
      return uniqueKey;
    }
    var column =
        own.find(sort.getKey())
            .orElseThrow(
                () ->
                    new InvalidRequest(
                        "Cannot sort by '%s': the fields are %s"
                            .formatted(sort.getKey(), own.names())));
    String direction = sort.getDirection() == Sort.Direction.ASCENDING ? " asc" : " desc";
    return column.sql() + direction + ", " + uniqueKey.replace(",", direction + ",") + direction;
  }
}
