package turboprop.runtime.database;

import io.quarkus.flyway.FlywayConfigurationCustomizer;
import io.quarkus.flyway.FlywayDataSource;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.security.cert.CertificateException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Objects;
import org.flywaydb.core.api.configuration.FluentConfiguration;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.DatabaseSettings;
import turboprop.runtime.config.PlatformSettings;

/**
 * Says in one line why PostgreSQL cannot be used, where Flyway would print pages. The connection
 * that it tries goes back to the pool, and is the one that Flyway then uses.
 */
@Singleton
class DatabaseCheck {
  private static final String SHARED_SESSIONS =
      "a pooler shares its sessions between clients, as PgBouncer's transaction mode does, and Turboprop"
          + " keeps locks, LISTEN and settings in a session. Set pool_mode=session for this database, or"
          + " connect to PostgreSQL itself";

  private final DatabaseSettings database;
  private final Database connections;

  DatabaseCheck(PlatformSettings platform, Database connections) {
    this.connections = connections;
    database = platform.database();
  }

  @Produces
  @Singleton
  @FlywayDataSource("admin")
  FlywayConfigurationCustomizer beforeAdminMigrates() {
    return this::check;
  }

  @Produces
  @Singleton
  @FlywayDataSource("propeller")
  FlywayConfigurationCustomizer beforePropellerMigrates() {
    return this::check;
  }

  @Produces
  @Singleton
  @FlywayDataSource("gateway")
  FlywayConfigurationCustomizer beforeGatewayMigrates() {
    return this::check;
  }

  private void check(FluentConfiguration flyway) {
    flyway.dataSource(connections.watching(flyway.getDataSource()));
    try (Connection connection = flyway.getDataSource().getConnection()) {
      if (PoolerCheck.sharesSessions(connection, flyway.getDataSource())) {
        throw new ConfigException("Cannot use PostgreSQL as " + database, SHARED_SESSIONS);
      }
      SchemaVersion.requireKnown(connection, flyway);
    } catch (SQLException e) {
      throw new ConfigException("Cannot connect to PostgreSQL as " + database, explain(e));
    }
  }

  private static String explain(SQLException failure) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return "its certificate is not trusted (%s). Check turboprop.database.tls.caFile"
            .formatted(cause.getMessage());
      }
    }
    String message = String.valueOf(failure.getMessage()).replaceFirst("\\.$", "");
    if (message.contains("could not be verified")) {
      return "its certificate is for another host name. Check turboprop.database.host";
    }
    String keys =
        switch (Objects.requireNonNullElse(failure.getSQLState(), "")) {
          case "28P01" -> "turboprop.database.user and turboprop.database.password";
          case "3D000" -> "turboprop.database.name";
          default ->
              message.contains("SSL") || message.contains("encryption")
                  ? "turboprop.database.tls"
                  : "turboprop.database";
        };
    return message + ". Check " + keys;
  }
}
