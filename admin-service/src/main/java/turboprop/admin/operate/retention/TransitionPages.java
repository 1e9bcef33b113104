package turboprop.admin.operate.retention;

import io.vertx.mutiny.sqlclient.Row;
import java.util.List;
import java.util.function.Consumer;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.HistorySql;
import turboprop.v1.Transition;

/** Reads a stretch of an execution's stored transitions, a page at a time. */
final class TransitionPages {

  private TransitionPages() {}

  static void read(
      BlockingSql sql, long execution, long after, long last, Consumer<List<Transition>> reader) {
    for (long read = Math.max(after, 0); read < last; ) {
      List<Row> rows = sql.run(HistorySql.TRANSITIONS, execution, read, last);
      read = rows.isEmpty() ? last : rows.get(rows.size() - 1).getLong("sequence");
      reader.accept(
          rows.stream().map(row -> Stored.message(row, "body", Transition.parser())).toList());
    }
  }
}
