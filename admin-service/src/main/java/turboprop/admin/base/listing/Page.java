package turboprop.admin.base.listing;

import com.google.protobuf.Message;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.SqlConnection;
import io.vertx.mutiny.sqlclient.Tuple;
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
    return rows(pool, sql).map(rows -> of(rows, query).map(reader));
  }

  /**
   * Keeps the statement out of the connection's cache. PostgreSQL would soon give it one plan for
   * all values, and what suits a rare project, name or label reads every row of a common one.
   */
  public static Uni<List<Row>> rows(Pool pool, ListQuery.Sql sql) {
    return pool.withConnection(connection -> runOnce(connection, sql))
        .map(rows -> rows.stream().toList());
  }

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

  /** Takes the rows of a statement of the query, which has one more than the page if any follow. */
  public static <T> Page<T> of(List<T> rows, ListQuery query) {
    PageWindow window = query.window();
    return rows.size() > window.size()
        ? new Page<>(rows.subList(0, window.size()), Long.toString(window.offset() + window.size()))
        : new Page<>(rows, "");
  }

  /**
   * Fills a list reply, which in Flyte's API always has a field named {@code token}.
   *
   * @param addAll the method of the reply's builder that takes the items
   */
  public <B extends Message.Builder> B into(Function<List<T>, B> addAll) {
    B reply = addAll.apply(items);
    reply.setField(reply.getDescriptorForType().findFieldByName("token"), token);
    return reply;
  }

  public <R> Page<R> map(Function<T, R> view) {
    return new Page<>(items.stream().map(view).toList(), token);
  }
}
