package turboprop.gateway.wiring;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.arc.Unremovable;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.vertx.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.function.Supplier;
import turboprop.gateway.core.attempt.AttemptMachine;
import turboprop.gateway.core.runner.ContainerRunner;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.pod.PodRunner;
import turboprop.gateway.runners.process.ProcessRunner;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.host.HostLimitations;
import turboprop.runtime.partition.store.StoredRows;

/** Builds the parts of the gateway that know nothing of CDI. */
@Singleton
class GatewayBeans {
  @Produces
  @Singleton
  GatewaySettings settings(Configuration configuration) {
    return GatewaySettings.read(configuration);
  }

  @Produces
  @Singleton
  AttemptMachine machine(GatewaySettings settings) {
    return new AttemptMachine(settings.stopTimeout());
  }

  @Produces
  @Singleton
  ContainerRunner containerRunner(
      GatewaySettings settings,
      PlatformSettings platform,
      BlobStore store,
      @ReactiveDataSource("gateway") Pool pool,
      TaskFiles files,
      Vertx vertx,
      MeterRegistry meters) {
    ContainerRunner runner =
        switch (settings.compute()) {
          case PROCESSES ->
              new ProcessRunner(
                  settings.process(), settings.environment(), store, files, System.getenv());
          case PODS ->
              new PodRunner(
                  settings.pods(),
                  platform.cluster(),
                  store.root(),
                  files,
                  new StoredAttempts(new StoredRows(pool, "gateway", platform.cluster())),
                  vertx,
                  meters);
        };
    Map.<String, Supplier<Number>>of(
            "limit", () -> runner.usage().getTotal(),
            "used", () -> runner.usage().getUsed(),
            "waiting", () -> runner.usage().getWaiting())
        .forEach(
            (name, value) ->
                Gauge.builder("turboprop.gateway.slots." + name, value).register(meters));
    return runner;
  }

  @Produces
  @Singleton
  @Unremovable // The sandbox looks it up.
  HostLimitations limitations(ContainerRunner runner) {
    return new HostLimitations(runner.limitations());
  }

  /** This comes after the partitions have been handed over. */
  void stop(@Observes ShutdownEvent event, ContainerRunner runner) {
    runner.close();
  }
}
