package turboprop.admin.operate.retention;

import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import java.util.List;
import java.util.function.Consumer;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.Transition;

/** Reads a stretch of an execution's stored transitions, a page at a time. */
final class Pages {
  private static final String PAGE =
      """
      select sequence, body from admin.transitions
      where execution_id = $1 and sequence > $2 and sequence <= $3 order by sequence limit 200
      """;

  private Pages() {}

  static void read(
      BlockingSql sql, long execution, long after, long last, Consumer<List<Transition>> reader) {
    for (long read = Math.max(after, 0); read < last; ) {
      RowSet<Row> rows = sql.run(PAGE, execution, read, last);
      read = last;
      for (Row row : rows) {
        read = row.getLong("sequence");
      }
      reader.accept(Stored.all(rows, row -> Stored.message(row, "body", Transition.parser())));
    }
  }
}
