package turboprop.admin.operate.retention;

import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.SqlClient;
import io.vertx.mutiny.sqlclient.Tuple;
import java.time.Duration;
import turboprop.admin.base.rows.Columns;

/** Statements for a thread that may wait. Each commits by itself. */
record BlockingSql(SqlClient client) {
  static final Duration TIMEOUT = Duration.ofMinutes(10);

  RowSet<Row> run(String statement, Object... parameters) {
    return client.preparedQuery(statement).execute(Tuple.wrap(parameters)).await().atMost(TIMEOUT);
  }

  /** Repeats a statement that changes a limited number of rows, until it finds none. */
  void drain(String statement, Object... parameters) {
    int changed;
    do {
      changed = run(statement, parameters).rowCount();
    } while (changed > 0);
  }

  void write(Columns<?> batch, String statement) {
    batch.write(client, statement).await().atMost(TIMEOUT);
  }
}
