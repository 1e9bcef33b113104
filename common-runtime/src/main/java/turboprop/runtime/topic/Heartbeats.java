package turboprop.runtime.topic;

import com.google.protobuf.Timestamp;
import io.quarkus.runtime.ShutdownEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.machine.Records;
import turboprop.v1.InstanceStatus;

/** Tells admin, through {@code cluster-status}, that a propeller or gateway is alive. */
@Singleton
public class Heartbeats {
  private static final Logger LOG = Logger.getLogger(Heartbeats.class);
  private static final Duration INTERVAL = Duration.ofSeconds(3);
  private static final Duration LAST_BEAT_TIMEOUT = Duration.ofSeconds(1);

  private final Publisher publisher;
  private final PlatformSettings settings;
  private final Vertx vertx;
  private final List<ServiceHeartbeat> heartbeats = new CopyOnWriteArrayList<>();

  Heartbeats(Publisher publisher, PlatformSettings settings, Vertx vertx) {
    this.publisher = publisher;
    this.settings = settings;
    this.vertx = vertx;
  }

  /**
   * Beats now and then regularly, until the service stops. Call it on the start-up event.
   *
   * @param details adds the service's own fields; it may be called on any thread
   */
  public ServiceHeartbeat start(
      InstanceStatus.Service service, Consumer<InstanceStatus.Builder> details) {
    ServiceHeartbeat heartbeat = new ServiceHeartbeat(service, details);
    heartbeats.add(heartbeat);
    vertx.setPeriodic(INTERVAL.toMillis(), timer -> heartbeat.beat());
    heartbeat.beat();
    return heartbeat;
  }

  void announceStop(@Observes ShutdownEvent event) {
    for (ServiceHeartbeat heartbeat : heartbeats) {
      heartbeat.leaving = true;
      heartbeat
          .send()
          .ifNoItem()
          .after(LAST_BEAT_TIMEOUT)
          .recoverWithUni(Uni.createFrom().voidItem())
          .await()
          .indefinitely();
    }
  }

  public final class ServiceHeartbeat {
    private final InstanceStatus.Service service;
    private final Consumer<InstanceStatus.Builder> details;
    private final AtomicBoolean inFlight = new AtomicBoolean();
    private volatile boolean leaving;

    private ServiceHeartbeat(
        InstanceStatus.Service service, Consumer<InstanceStatus.Builder> details) {
      this.service = service;
      this.details = details;
    }

    /** Sends a heartbeat now, unless the last one is still waiting for Kafka. */
    public void beat() {
      if (!leaving && inFlight.compareAndSet(false, true)) {
        send().subscribe().with(sent -> inFlight.set(false));
      }
    }

    private Uni<Void> send() {
      return Uni.createFrom()
          .item(() -> List.of(Records.of(status())))
          .chain(publisher::send)
          .onFailure()
          .invoke(cause -> LOG.debug("Could not send a heartbeat", cause))
          .onFailure()
          .recoverWithNull();
    }

    private InstanceStatus status() {
      Instant now = Instant.now();
      InstanceStatus.Builder status =
          InstanceStatus.newBuilder()
              .setCluster(settings.cluster())
              .setService(service)
              .setInstance(settings.instance())
              .setSentAt(
                  Timestamp.newBuilder().setSeconds(now.getEpochSecond()).setNanos(now.getNano()))
              .setInterval(
                  com.google.protobuf.Duration.newBuilder().setSeconds(INTERVAL.toSeconds()))
              .setLeaving(leaving)
              .setTakesChecks(true);
      details.accept(status);
      return status.build();
    }
  }
}
