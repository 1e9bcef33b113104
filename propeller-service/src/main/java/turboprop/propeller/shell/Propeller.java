package turboprop.propeller.shell;

import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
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
import turboprop.propeller.engine.Engine;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.partition.PartitionHost;
import turboprop.runtime.partition.PartitionHosts;
import turboprop.runtime.partition.store.StoredRows;
import turboprop.runtime.topic.ConsumerLag;
import turboprop.runtime.topic.Heartbeats;
import turboprop.v1.InstanceStatus;

/** The service: runs the engine on this instance's share of the cluster's executions. */
@Singleton
public class Propeller {
  private static final String NAME = "propeller";
  private static final String CHANNEL = NAME + "-input";

  private final BlobJobPool jobs;
  private final PartitionHost host;

  Propeller(
      Configuration configuration,
      PlatformSettings platform,
      PartitionHosts hosts,
      @ReactiveDataSource(NAME) Pool pool,
      BlobStore blobStore,
      Blobs blobs,
      MeterRegistry meters) {
    EngineSettings settings = EngineSettings.read(configuration);
    configuration.rejectUnknownKeysIn("engine");
    Engine engine = new Engine(settings.rules());
    BlockingStore store = new BlockingStore(blobStore, blobs, settings.cacheBytes(), meters);
    jobs = new BlobJobPool(store, settings.jobThreads(), meters);
    host = hosts.open(NAME, pool, engine, new EngineShell(engine, store, jobs, platform.cluster()));
  }

  @Incoming(CHANNEL)
  Uni<Void> onRecords(ConsumerRecords<String, byte[]> poll) {
    return host.accept(poll);
  }

  @Produces
  @Singleton
  @Identifier(CHANNEL)
  KafkaConsumerRebalanceListener listener() {
    return host;
  }

  void start(@Observes StartupEvent event, Heartbeats heartbeats) {
    heartbeats.start(
        InstanceStatus.Service.PROPELLER, status -> status.addAllStalls(jobs.stalls.oldest()));
  }

  void watchLag(
      @Observes StartupEvent event,
      ConsumerLag lag,
      PlatformSettings platform,
      @ReactiveDataSource(NAME) Pool pool) {
    String cluster = platform.cluster();
    List<String> topics = List.of(Topics.executions(cluster), Topics.taskStatus(cluster));
    lag.watch(NAME, topics, new StoredRows(pool, NAME, cluster)::offsets);
  }

  void stop(@Observes ShutdownEvent event) {
    jobs.close();
  }
}
