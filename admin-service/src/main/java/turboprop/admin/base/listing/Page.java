package turboprop.admin.base.listing;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.SqlConnection;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** One page of a list. The token is empty if no rows follow. */
public record Page<T>(List<T> items, String token) {
  public static <T> Uni<Page<T>> fetch(
      Pool pool, ListQuery query, String columns, Function<Row, T> reader) {
    return fetch(pool, query, query.select(columns), reader);
  }

  /** For a handler that builds on one of the query's statements. */
  public static <T> Uni<Page<T>> fetch(
      Pool pool, ListQuery query, ListQuery.Sql sql, Function<Row, T> reader) {
    return pool.withConnection(connection -> runOnce(connection, sql))
        .map(rows -> of(rows, query.window(), reader));
  }

  /**
   * Keeps the statement out of the connection's cache. PostgreSQL would soon give it one plan for
   * all values, and what suits a rare project, name or label reads every row of a common one.
   */
  private static Uni<RowSet<Row>> runOnce(SqlConnection connection, ListQuery.Sql sql) {
    return connection
        .prepare(sql.text())
        .chain(
            statement ->
                statement
                    .query()
                    .execute(Tuple.from(sql.parameters()))
                    .eventually(() -> statement.close()));
  }

  private static <T> Page<T> of(RowSet<Row> rows, PageWindow window, Function<Row, T> reader) {
    List<T> items = new ArrayList<>();
    for (Row row : rows) {
      if (items.size() == window.size()) {
        return new Page<>(items, Long.toString(window.offset() + window.size()));
      }
      items.add(reader.apply(row));
    }
    return new Page<>(items, "");
  }
}
