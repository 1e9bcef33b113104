package turboprop.admin.listing;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.SqlClient;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** One page of a list. The token is empty if no rows follow. */
public record Page<T>(List<T> items, String token) {
  public static <T> Uni<Page<T>> fetch(
      SqlClient client, ListQuery query, String columns, Function<Row, T> reader) {
    var sql = query.select(columns);
    return client
        .preparedQuery(sql.text())
        .execute(Tuple.from(sql.parameters()))
        .map(rows -> of(rows, query.window(), reader));
  }

  private static <T> Page<T> of(RowSet<Row> rows, Window window, Function<Row, T> reader) {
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
