package turboprop.gateway.runners.agent.deployment;

import flyteidl.admin.ListAgentsResponse;
import io.grpc.Status;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.routing.AgentHealth;
import turboprop.gateway.core.routing.AgentListing;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.runners.agent.client.AgentChannel;
import turboprop.gateway.runners.agent.client.AgentMethod;
import turboprop.gateway.runners.agent.client.CallFailure;

/**
 * Asks one deployment for its listing, again and again, and so keeps its {@link AgentHealth}. Any
 * thread may read it and hurry it; the rest is for the deployment's thread.
 */
public final class AgentMonitor {
  private static final Logger LOG = Logger.getLogger(AgentMonitor.class);
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(500);
  private static final Backoff WHILE_UNREACHABLE =
      new Backoff(SHORTEST_PAUSE, 2, Duration.ofSeconds(30));

  private final RunnerLoop loop;
  private final AgentChannel channel;
  private final ListingFile file;
  private final Duration interval;
  private final BiConsumer<AgentHealth, AgentHealth> onChange;

  private volatile AgentHealth health = AgentHealth.UNKNOWN;
  private volatile @Nullable Instant lastContact;
  private Optional<AgentListing> saved = Optional.empty();
  private Cancellable timer = RunnerLoop.NOTHING;
  private boolean probing = true;
  private boolean probeRequested;
  private boolean heardDuringProbe;
  private int misses;
  private volatile boolean stopped;

  AgentMonitor(
      RunnerLoop loop,
      AgentChannel channel,
      ListingFile file,
      Duration interval,
      BiConsumer<AgentHealth, AgentHealth> onChange) {
    this.loop = loop;
    this.channel = channel;
    this.file = file;
    this.interval = interval;
    this.onChange = onChange;
  }

  void start() {
    loop.bring(file.load())
        .subscribe()
        .with(
            stored -> {
              saved = stored;
              if (health.listing().isEmpty()) {
                stored.map(health::remembering).ifPresent(this::become);
              }
              probing = false;
              probe();
            });
  }

  void stop() {
    stopped = true;
  }

  public AgentHealth health() {
    return health;
  }

  Optional<Instant> lastContact() {
    return Optional.ofNullable(lastContact);
  }

  /**
   * Brings the next probe forward and starts the back-off afresh, for a task that waits. Many
   * requests make one probe.
   */
  void probeSoon() {
    loop.execute(
        () -> {
          if (!probeRequested && !probing) {
            probeAfter(SHORTEST_PAUSE);
          }
          probeRequested = true;
          misses = 0;
        });
  }

  /** Takes the listing of an agent that has just started, with no wait for the next probe. */
  Uni<Void> tell(ListAgentsResponse reply) {
    return loop.bring(Uni.createFrom().voidItem())
        .invoke(
            () -> {
              channel.reconnect();
              become(health.listed(reply));
            });
  }

  void callEnded(AgentMethod call, Status.Code code) {
    if (code == Status.Code.OK || (call == AgentMethod.LIST && code == Status.Code.UNIMPLEMENTED)) {
      lastContact = Instant.now();
      heardDuringProbe = true;
    }
  }

  /** A call that found no connection marks the agent unreachable, so that retries wait. */
  public void callFailed(CallFailure failure) {
    if (failure.isOutage() && health.isReachable()) {
      if (failure.reach() == CallFailure.Reach.NOT_SENT) {
        become(health.unreachable(failure.summary()));
      }
      probeSoon();
    }
  }

  private void probe() {
    if (probing || stopped) {
      return;
    }
    probing = true;
    probeRequested = false;
    heardDuringProbe = false;
    if (!health.isReachable()) {
      channel.reconnect();
    }
    channel
        .list()
        .map(reply -> health.listed(reply))
        .onFailure(CallFailure.class)
        .recoverWithItem(failure -> afterFailure((CallFailure) failure))
        .invoke(this::become)
        .call(this::save)
        .onTermination()
        .invoke(this::planNextProbe)
        .subscribe()
        .with(done -> {}, failure -> LOG.warnf("Cannot keep a listing of task types: %s", failure));
  }

  /** An agent that answers other calls meanwhile is busy, not gone. */
  private AgentHealth afterFailure(CallFailure failure) {
    if (failure.code() == Status.Code.UNIMPLEMENTED) {
      return health.listingNothing();
    }
    boolean busy = heardDuringProbe && failure.code() == Status.Code.DEADLINE_EXCEEDED;
    return busy || !failure.isOutage()
        ? health.degraded(failure.summary())
        : health.unreachable(failure.summary());
  }

  private Uni<Void> save() {
    Optional<AgentListing> listing = health.listing();
    return listing.equals(saved)
        ? Uni.createFrom().voidItem()
        : loop.bring(file.save(listing.orElseThrow())).invoke(() -> saved = listing);
  }

  private void planNextProbe() {
    probing = false;
    misses = health.isReachable() ? 0 : misses + 1;
    Duration pause = misses == 0 ? interval : WHILE_UNREACHABLE.after(misses - 1);
    probeAfter(probeRequested && pause.compareTo(SHORTEST_PAUSE) > 0 ? SHORTEST_PAUSE : pause);
  }

  private void probeAfter(Duration pause) {
    timer.cancel();
    timer = loop.after(pause, this::probe);
  }

  private void become(AgentHealth next) {
    AgentHealth before = health;
    if (!stopped && !next.equals(before)) {
      health = next;
      onChange.accept(before, next);
    }
  }
}
