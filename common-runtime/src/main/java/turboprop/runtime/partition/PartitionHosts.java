package turboprop.runtime.partition;

import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.ShutdownEvent;
import io.smallrye.reactive.messaging.kafka.KafkaClientService;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import jakarta.interceptor.Interceptor;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;
import org.eclipse.microprofile.health.Readiness;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.consumer.PollingThread;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.owner.OwnerContext;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.topic.ConsumerGroups;
import turboprop.runtime.topic.Publisher;

/** Opens the hosts of this JVM, reports their readiness, and stops them before Kafka's clients. */
@Singleton
public class PartitionHosts {

  private static final Duration TERMINATION_WAIT = Duration.ofSeconds(10);

  private final OwnerContext context;
  private final KafkaClientService clients;
  private final ConsumerGroups groups;
  private final String cluster;
  private final List<PartitionHost> hosts = new CopyOnWriteArrayList<>();

  PartitionHosts(
      Publisher publisher,
      BlobStore blobs,
      MeterRegistry meters,
      KafkaClientService clients,
      ConsumerGroups groups,
      PlatformSettings settings) {
    // Kafka deletes whole segments, so a record can outlast the retention.
    context =
        new OwnerContext(
            publisher::newDirectSender,
            blobs,
            meters,
            settings.retention().multipliedBy(2),
            settings.handOverTimeout(),
            TERMINATION_WAIT);
    this.clients = clients;
    this.groups = groups;
    cluster = settings.cluster();
  }

  /**
   * Opens a host that keeps its state in the schema {@code <service>_<cluster>}. The caller feeds
   * it from the channel {@code <service>-input}, and makes it that channel's rebalance listener.
   */
  public <S, E, F> PartitionHost open(
      String service, Pool pool, Machine<S, E, F> machine, MachineShell<S, E, F> shell) {
    String channel = service + "-input";
    PartitionHost host =
        new PartitionHost(
            service,
            machine,
            shell,
            pool,
            service + "_" + cluster,
            context,
            PollingThread.of(clients, channel));
    hosts.add(host);
    groups.tell(channel, host);
    return host;
  }

  @Produces
  @Readiness
  @Singleton
  HealthCheck readiness() {
    return () -> {
      HealthCheckResponseBuilder response = HealthCheckResponse.named("partitions").up();
      for (PartitionHost host : hosts) {
        Optional<String> notReadyReason = host.notReadyReason();
        response.withData(host.name(), notReadyReason.orElse("ready"));
        notReadyReason.ifPresent(reason -> response.down());
      }
      return response.build();
    };
  }

  void stop(@Observes @Priority(Interceptor.Priority.APPLICATION) ShutdownEvent event) {
    hosts.forEach(PartitionHost::stop);
  }
}
