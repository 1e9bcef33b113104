package turboprop.gateway.core.service;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.arc.All;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.common.annotation.Identifier;
import io.smallrye.mutiny.Uni;
import io.smallrye.reactive.messaging.kafka.KafkaConsumerRebalanceListener;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.eclipse.microprofile.reactive.messaging.Incoming;
import turboprop.gateway.core.attempt.AttemptMachine;
import turboprop.gateway.core.routing.Router;
import turboprop.gateway.core.runner.Runner;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.partition.PartitionHost;
import turboprop.runtime.partition.PartitionHosts;
import turboprop.runtime.partition.store.StoredRows;
import turboprop.runtime.topic.ConsumerLag;
import turboprop.runtime.topic.Heartbeats;
import turboprop.v1.InstanceStatus;

/** Feeds {@code task-commands} to the attempt machine, and sends the gateway's heartbeat. */
@Singleton
class GatewayService {
  private final PartitionHost host;
  private final List<Runner> runners;

  GatewayService(
      PartitionHosts hosts,
      @ReactiveDataSource("gateway") Pool pool,
      AttemptMachine machine,
      PlatformSettings platform,
      Router router,
      @All List<Runner> runners,
      TaskFiles files,
      MeterRegistry meters) {
    this.runners = runners;
    var shell =
        new GatewayShell(platform.cluster(), new AttemptDispatcher(router, runners, files, meters));
    host = hosts.open("gateway", pool, machine, shell);
    Gauge.builder("turboprop.gateway.attempts", shell::liveAttempts)
        .description("Attempts that are waiting, running or being stopped")
        .register(meters);
  }

  @Incoming("gateway-input")
  Uni<Void> onCommands(ConsumerRecords<String, byte[]> poll) {
    return host.accept(poll);
  }

  @Produces
  @Singleton
  @Identifier("gateway-input")
  KafkaConsumerRebalanceListener rebalanceListener() {
    return host;
  }

  void watchLag(
      @Observes StartupEvent event,
      ConsumerLag lag,
      PlatformSettings platform,
      @ReactiveDataSource("gateway") Pool pool) {
    String cluster = platform.cluster();
    List<String> topics = List.of(Topics.taskCommands(cluster));
    lag.watch("gateway", topics, new StoredRows(pool, "gateway", cluster)::offsets);
  }

  void startHeartbeat(@Observes StartupEvent event, Heartbeats heartbeats, TaskFiles files) {
    heartbeats.start(
        InstanceStatus.Service.GATEWAY,
        status -> {
          runners.forEach(runner -> runner.describe(status));
          status.addAllStalls(files.stalls().oldest());
        });
  }
}
