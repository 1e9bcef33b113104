package turboprop.runtime.database;

import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.sqlclient.PoolOptions;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import org.eclipse.microprofile.health.Readiness;
import turboprop.runtime.health.Probe;

/** Probes PostgreSQL on its own connection, so that a busy pool does not count as an outage. */
@Singleton
class DatabaseReadiness {
  /** It fails as a write would, without making one. */
  private static final String REQUIRE_WRITABLE =
      """
      do $$ begin
        if current_setting('transaction_read_only')::boolean then
          raise read_only_sql_transaction using message = 'the database is read-only';
        end if;
      end $$""";

  @Produces
  @Readiness
  @Singleton
  static Probe probe(Database database) {
    Pool pool = Pool.newInstance(database.pool(new PoolOptions().setMaxSize(1).setName("probe")));
    return new Probe("PostgreSQL", () -> pool.query(REQUIRE_WRITABLE).execute());
  }
}
