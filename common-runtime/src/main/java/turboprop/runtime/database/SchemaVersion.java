package turboprop.runtime.database;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import org.flywaydb.core.api.configuration.Configuration;
import turboprop.runtime.config.ConfigException;

/** Refuses a schema that a later release has migrated, which Flyway would let pass. */
final class SchemaVersion {
  private static final String NO_SUCH_TABLE = "42P01";

  private SchemaVersion() {}

  static void requireKnown(Connection connection, Configuration flyway) throws SQLException {
    String schema = flyway.getSchemas()[0];
    int stored = stored(connection, schema, flyway.getTable());
    int known =
        flyway.getResourceProvider().getResources("V", new String[] {".sql"}).stream()
            .mapToInt(file -> Integer.parseInt(file.getFilename().replaceAll("^V|__.*", "")))
            .max()
            .orElseThrow();
    if (stored > known) {
      throw new ConfigException(
          "Cannot use the schema " + schema,
          ("a newer Turboprop has moved it to format %d, and this one knows formats up to %d."
                  + " Nothing was changed. Run the newer release, or restore a backup")
              .formatted(stored, known));
    }
  }

  private static int stored(Connection connection, String schema, String table)
      throws SQLException {
    String query = "select max(version::int) from %s.%s".formatted(quoted(schema), quoted(table));
    try (PreparedStatement statement = connection.prepareStatement(query);
        ResultSet rows = statement.executeQuery()) {
      return rows.next() ? rows.getInt(1) : 0;
    } catch (SQLException e) {
      if (NO_SUCH_TABLE.equals(e.getSQLState())) {
        return 0;
      }
      throw e;
    }
  }

  private static String quoted(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }
}
