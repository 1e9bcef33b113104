package turboprop.admin.launch.overload;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.store.ExecutionQueueSql;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.host.FullDisk;
import turboprop.runtime.machine.Records;

/** Refuses launches under overload. Children that nodes launch do not pass through it. */
@Singleton
public final class LoadShedder {
  private static final String METRIC = "turboprop.admin.launches.shed";
  private static final int MAX_PLACES = 10_000;
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  private record TrackedDomain(DomainLoad load, AtomicBoolean counting) {}

  private final Pool pool;
  private final MeterRegistry meters;
  private final OverloadSettings settings;
  private final AtomicInteger inFlight = new AtomicInteger();
  private final Cache<List<String>, TrackedDomain> places =
      Caffeine.newBuilder().executor(Runnable::run).maximumSize(MAX_PLACES).build();

  LoadShedder(
      @ReactiveDataSource("admin") Pool pool, Configuration configuration, MeterRegistry meters) {
    this.pool = pool;
    this.meters = meters;
    settings = OverloadSettings.read(configuration);
    List.of(OverloadLimit.values()).forEach(limit -> meters.counter(METRIC, "limit", limit.key));
  }

  /** Launches, or fails with {@link ResourceExhausted} at a limit or when the disk is full. */
  public Uni<Void> admit(WorkflowExecutionIdentifier id, Supplier<Uni<Void>> launch) {
    Optional<String> fullDisk = FullDisk.cause();
    if (fullDisk.isPresent()) {
      return refuse(id, "disk", fullDisk.get());
    }
    return Uni.createFrom()
        .<Void>deferred(
            () ->
                inFlight.incrementAndGet() > settings.maxInFlight()
                    ? refuse(id, OverloadLimit.IN_FLIGHT)
                    : loadOf(id)
                        .map(load -> load.take(System.nanoTime()))
                        .chain(limit -> limit.isPresent() ? refuse(id, limit.get()) : launch.get()))
        .onTermination()
        .invoke(inFlight::decrementAndGet);
  }

  /** One launch waits for a new count. Launches that arrive meanwhile use the previous count. */
  private Uni<DomainLoad> loadOf(WorkflowExecutionIdentifier id) {
    long now = System.nanoTime();
    TrackedDomain place =
        places.get(
            List.of(id.getProject(), id.getDomain()),
            unused -> new TrackedDomain(new DomainLoad(settings, now), new AtomicBoolean()));
    if (!place.load().needsCount(now) || place.counting().getAndSet(true)) {
      return Uni.createFrom().item(place.load());
    }
    return Statements.one(pool, ExecutionQueueSql.COUNT_IN_DOMAIN, id.getProject(), id.getDomain())
        .map(row -> new DomainLoad.Count(row.getLong(0), row.getLong(1)))
        .invoke(count -> place.load().counted(count, System.nanoTime()))
        .ifNoItem()
        .after(TIMEOUT)
        .failWith(() -> new Unavailable("The database is too slow to count executions. Try again"))
        .onTermination()
        .invoke(() -> place.counting().set(false))
        .replaceWith(place.load());
  }

  private Uni<Void> refuse(WorkflowExecutionIdentifier id, OverloadLimit limit) {
    return refuse(id, limit.key, limit.explain(settings));
  }

  private Uni<Void> refuse(WorkflowExecutionIdentifier id, String limit, String cause) {
    meters.counter(METRIC, "limit", limit).increment();
    return Uni.createFrom()
        .failure(
            new ResourceExhausted(
                "Cannot create execution %s now: %s. Try again later"
                    .formatted(Records.key(id), cause)));
  }
}
