package turboprop.runtime.database;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.reactive.pg.client.PgPoolCreator;
import io.vertx.core.Vertx;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import turboprop.runtime.config.PlatformSettings;

/** Makes Quarkus get each service's pool, which Hibernate uses too, from the {@link Database}. */
@Singleton
class DatabaseBeans {
  @Produces
  @Singleton
  Database database(Vertx vertx, PlatformSettings platform) {
    return new Database(vertx, platform.database().connectOptions());
  }

  @Produces
  @Singleton
  @ReactiveDataSource("admin")
  PgPoolCreator adminPool(Database database) {
    return creator(database);
  }

  @Produces
  @Singleton
  @ReactiveDataSource("propeller")
  PgPoolCreator propellerPool(Database database) {
    return creator(database);
  }

  @Produces
  @Singleton
  @ReactiveDataSource("gateway")
  PgPoolCreator gatewayPool(Database database) {
    return creator(database);
  }

  private static PgPoolCreator creator(Database database) {
    return input -> database.pool(input.pgConnectOptionsList().get(0), input.poolOptions());
  }
}
