package turboprop.admin.base.rows;

import com.google.protobuf.MessageLite;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import io.vertx.mutiny.sqlclient.Tuple;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs prepared statements. Also binds an {@link Instant}, a message or a collection (array). */
public final class Statements {
  private Statements() {}

  public static Uni<List<Row>> rows(SqlClient sql, String text, @Nullable Object... values) {
    return sql.preparedQuery(text).execute(tuple(values)).map(rows -> rows.stream().toList());
  }

  public static <T> Uni<List<T>> list(
      SqlClient sql, String text, Function<Row, T> reader, @Nullable Object... values) {
    return rows(sql, text, values).map(rows -> rows.stream().map(reader).toList());
  }

  public static Uni<Optional<Row>> first(SqlClient sql, String text, @Nullable Object... values) {
    return rows(sql, text, values).map(rows -> rows.stream().findFirst());
  }

  /** For a statement that yields a text and its count in each row. */
  public static Uni<Map<String, Long>> counts(SqlClient sql, String text) {
    return rows(sql, text)
        .map(
            rows ->
                rows.stream()
                    .collect(Collectors.toMap(row -> row.getString(0), row -> row.getLong(1))));
  }

  /** For a statement that always yields a row. */
  public static Uni<Row> one(SqlClient sql, String text, @Nullable Object... values) {
    return rows(sql, text, values).map(rows -> rows.get(0));
  }

  /** Yields the number of rows that the statement has changed. */
  public static Uni<Integer> change(SqlClient sql, String text, @Nullable Object... values) {
    return sql.preparedQuery(text).execute(tuple(values)).map(rows -> rows.rowCount());
  }

  public static Uni<Void> run(SqlClient sql, String text, @Nullable Object... values) {
    return change(sql, text, values).replaceWithVoid();
  }

  /** Starts the work for each item once that for the item before it is done. */
  public static <T> Uni<Void> inOrder(List<T> items, Function<T, Uni<?>> work) {
    return Multi.createFrom().iterable(items).call(work).onItem().ignoreAsUni();
  }

  public static Tuple tuple(@Nullable Object... values) {
    Tuple tuple = Tuple.tuple();
    for (Object value : values) {
      tuple.addValue(value == null ? null : encode(value));
    }
    return tuple;
  }

  private static Object encode(Object value) {
    if (value instanceof Instant time) {
      return time.atOffset(ZoneOffset.UTC);
    }
    if (value instanceof MessageLite message) {
      return Stored.bytes(message);
    }
    return value instanceof Collection<?> items ? items.toArray() : value;
  }
}
