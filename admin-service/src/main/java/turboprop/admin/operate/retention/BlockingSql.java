package turboprop.admin.operate.retention;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.Duration;
import java.util.List;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Statements;

/** Statements for a thread that may wait. Each commits by itself. */
record BlockingSql(SqlClient client) {
  static final Duration TIMEOUT = Duration.ofMinutes(10);

  List<Row> run(String statement, Object... parameters) {
    return await(Statements.rows(client, statement, parameters));
  }

  static <T> T await(Uni<T> work) {
    return work.await().atMost(TIMEOUT);
  }

  /** Repeats a statement that changes a limited number of rows, until it finds none. */
  void drain(String statement, Object... parameters) {
    int changed;
    do {
      changed = await(Statements.change(client, statement, parameters));
    } while (changed > 0);
  }

  void write(Columns<?> batch, String statement) {
    await(batch.write(client, statement));
  }
}
