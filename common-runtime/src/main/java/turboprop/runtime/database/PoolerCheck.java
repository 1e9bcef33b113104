package turboprop.runtime.database;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.sql.DataSource;

/** Finds out whether a pooler, such as PgBouncer, lets its clients share sessions of the server. */
final class PoolerCheck {
  /** A busy pooler may by chance give each client the same session twice, but not this often. */
  private static final int ROUNDS = 10;

  private PoolerCheck() {}

  static boolean sharesSessions(Connection first, DataSource source) throws SQLException {
    int session = sessionOf(first);
    try (Connection second = source.getConnection()) {
      for (int round = 0; round < ROUNDS; round++) {
        if (sessionOf(second) == session || sessionOf(first) != session) {
          return true;
        }
      }
      return false;
    }
  }

  private static int sessionOf(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery("select pg_backend_pid()")) {
      result.next();
      return result.getInt(1);
    }
  }
}
