package turboprop.gateway.service;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.ShutdownEvent;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.Map;
import java.util.function.Supplier;
import turboprop.gateway.process.ProcessRunner;
import turboprop.gateway.task.TaskFiles;
import turboprop.runtime.config.Configuration;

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
  ProcessRunner processRunner(GatewaySettings settings, TaskFiles files, MeterRegistry meters) {
    var runner =
        new ProcessRunner(settings.process(), settings.environment(), files, System.getenv());
    Map.<String, Supplier<Number>>of(
            "limit", () -> runner.usage().getTotal(),
            "used", () -> runner.usage().getUsed(),
            "waiting", () -> runner.usage().getWaiting())
        .forEach(
            (name, value) ->
                Gauge.builder("turboprop.gateway.slots." + name, value).register(meters));
    return runner;
  }

  /** This comes after the partitions have been handed over. */
  void stop(@Observes ShutdownEvent event, ProcessRunner runner) {
    runner.close();
  }
}
