package turboprop.admin.history.cloudevent;

import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.common.annotation.Identifier;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.catalog.registry.VersionStore;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

/** Runs the relay with the service, if CloudEvents are on. */
@Singleton
class RelayLifetime {
  private final Optional<CloudEventRelay> relay;

  RelayLifetime(
      Configuration configuration,
      PlatformSettings platform,
      @Identifier("default-kafka-broker") Map<String, Object> kafka,
      @ReactiveDataSource("admin") Pool pool,
      VersionStore catalog,
      MeterRegistry metrics) {
    relay =
        CloudEventSettings.read(configuration)
            .map(
                on ->
                    new CloudEventRelay(
                        on, platform, kafka, new HistoryLookup(pool, catalog, on.isV2()), metrics));
  }

  void start(@Observes StartupEvent event) {
    relay.ifPresent(CloudEventRelay::start);
  }

  void stop(@Observes ShutdownEvent event) {
    relay.ifPresent(CloudEventRelay::stop);
  }
}
