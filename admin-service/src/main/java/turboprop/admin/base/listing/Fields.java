package turboprop.admin.base.listing;

import com.google.protobuf.Descriptors.EnumDescriptor;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** The fields of one entity that users may name, each with its SQL expression. Immutable. */
public final class Fields {
  record Column(String sql, FilterValueType type) {}

  private final SortedMap<String, Column> byName;

  private Fields(SortedMap<String, Column> byName) {
    this.byName = byName;
  }

  public static Fields of() {
    return new Fields(new TreeMap<>());
  }

  public Fields text(String name, String sql) {
    return with(name, sql, FilterValueType.TEXT);
  }

  public Fields number(String name, String sql) {
    return with(name, sql, FilterValueType.NUMBER);
  }

  public Fields timestamp(String name, String sql) {
    return with(name, sql, FilterValueType.TIMESTAMP);
  }

  /** A duration. The expression gives it in seconds. */
  public Fields seconds(String name, String sql) {
    return with(name, sql, FilterValueType.SECONDS);
  }

  /** An enum that is stored by name. Users may give its name or its number. */
  public Fields enumName(String name, String sql, EnumDescriptor type) {
    return with(name, sql, FilterValueType.enumName(type));
  }

  /** An enum that is stored by number. Users may give its name or its number. */
  public Fields enumNumber(String name, String sql, EnumDescriptor type) {
    return with(name, sql, FilterValueType.enumNumber(type));
  }

  /** Makes all other fields <em>foreign</em>: they have no SQL, and their owner tests them. */
  public Fields foreignExcept(String... stored) {
    var all = new TreeMap<>(byName);
    all.replaceAll(
        (name, own) -> List.of(stored).contains(name) ? own : new Column("", own.type()));
    return new Fields(all);
  }

  Optional<Column> find(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  Set<String> names() {
    return byName.keySet();
  }

  private Fields with(String name, String sql, FilterValueType type) {
    var more = new TreeMap<>(byName);
    more.put(name, new Column(sql, type));
    return new Fields(more);
  }
}
