package turboprop.admin.base.rows;

import com.google.protobuf.MessageLite;
import com.google.protobuf.Timestamp;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import io.vertx.mutiny.sqlclient.Tuple;
import java.time.OffsetDateTime;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A batch as one array parameter per column, for {@code unnest}. Each call adds the next one. */
public final class Columns<T> {
  /** One column's value in a row. Null is SQL's null. */
  @FunctionalInterface
  public interface Cell<T, V> {
    @Nullable V of(T row);
  }

  private final Collection<T> rows;
  private final Tuple parameters = Tuple.tuple();

  private Columns(Collection<T> rows) {
    this.rows = rows;
  }

  public static <T> Columns<T> of(Collection<T> rows) {
    return new Columns<>(rows);
  }

  public Columns<T> longs(Cell<T, Long> cell) {
    return add(new Long[rows.size()], cell, value -> value);
  }

  public Columns<T> ints(Cell<T, Integer> cell) {
    return add(new Integer[rows.size()], cell, value -> value);
  }

  public Columns<T> flags(Cell<T, Boolean> cell) {
    return add(new Boolean[rows.size()], cell, value -> value);
  }

  public Columns<T> texts(Cell<T, String> cell) {
    return add(new String[rows.size()], cell, Stored::text);
  }

  public Columns<T> times(Cell<T, Timestamp> cell) {
    return add(new OffsetDateTime[rows.size()], cell, Stored::time);
  }

  public Columns<T> messages(Cell<T, MessageLite> cell) {
    return add(new Buffer[rows.size()], cell, Stored::bytes);
  }

  /** A parameter that is the same for the whole batch. */
  public Columns<T> and(@Nullable Object value) {
    parameters.addValue(value);
    return this;
  }

  public Uni<List<Row>> query(SqlClient sql, String statement) {
    return sql.preparedQuery(statement).execute(parameters).map(found -> found.stream().toList());
  }

  /** Sends nothing for an empty batch. */
  public Uni<Void> write(SqlClient sql, String statement) {
    return rows.isEmpty() ? Uni.createFrom().voidItem() : query(sql, statement).replaceWithVoid();
  }

  private <V> Columns<T> add(Object[] column, Cell<T, V> cell, Function<V, ?> encode) {
    int index = 0;
    for (T row : rows) {
      V value = cell.of(row);
      if (value != null) {
        column[index] = encode.apply(value);
      }
      index++;
    }
    return and(column);
  }
}
