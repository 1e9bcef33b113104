package turboprop.admin.operate.retention;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlConnection;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import turboprop.admin.history.cache.CacheSettings;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.thread.Threads;

/** Expires and sweeps on a thread of its own, on one replica at a time. */
@Singleton
final class RetentionJob {
  private static final Logger LOG = Logger.getLogger(RetentionJob.class);

  private static final String LOCK = "select pg_try_advisory_lock(hashtext('admin.retention'))";
  private static final String UNLOCK = "select pg_advisory_unlock(hashtext('admin.retention'))";
  private static final String CUT_OFF = "select now() - make_interval(secs => $1::float8)";

  private final Pool pool;
  private final BlobStore store;
  private final RetentionSettings settings;
  private final CacheSettings cache;
  private final Counter deleted;
  private final List<CatalogScan> catalog = CatalogScan.ofEveryKind();
  private final AtomicBoolean nudged = new AtomicBoolean();
  private final ScheduledExecutorService thread = Threads.scheduler("admin-retention", 1);

  RetentionJob(
      @ReactiveDataSource("admin") Pool pool,
      BlobStore store,
      Configuration configuration,
      MeterRegistry meters) {
    this.pool = pool;
    this.store = store;
    settings = RetentionSettings.read(configuration);
    cache = CacheSettings.read(configuration);
    deleted = meters.counter("turboprop.admin.executions.deleted");
  }

  void start(@Observes StartupEvent event) {
    long interval = Math.max(1, settings.interval().toMillis());
    // A replica that is restarted more often than the interval must still get to it.
    long first = Math.min(interval, TimeUnit.MINUTES.toMillis(1));
    var unused =
        thread.scheduleWithFixedDelay(
            () -> round(this::expire), first, interval, TimeUnit.MILLISECONDS);
  }

  void stop(@Observes ShutdownEvent event) {
    thread.shutdownNow();
  }

  void count(long executions) {
    deleted.increment((double) executions);
  }

  /** Sweeps soon. */
  void nudge() {
    if (!thread.isShutdown() && !nudged.getAndSet(true)) {
      thread.execute(
          () -> {
            nudged.set(false);
            round(sql -> {});
          });
    }
  }

  private void round(Consumer<BlockingSql> beforeSweeping) {
    try {
      SqlConnection connection = pool.getConnection().await().atMost(BlockingSql.TIMEOUT);
      try {
        alone(new BlockingSql(connection), beforeSweeping);
      } finally {
        connection.closeAndForget();
      }
    } catch (RuntimeException e) {
      if (!thread.isShutdown()) {
        LOG.warnf("Cannot remove what was deleted or has expired, and will try again: %s", e);
      }
    }
  }

  /** Every statement goes over the connection that has the lock, and so fails if that is lost. */
  private void alone(BlockingSql sql, Consumer<BlockingSql> beforeSweeping) {
    if (sql.run(LOCK).iterator().next().getBoolean(0)) {
      try {
        beforeSweeping.accept(sql);
        new RetentionSweep(sql, store, catalog).run();
      } finally {
        sql.run(UNLOCK);
      }
    }
  }

  private void expire(BlockingSql sql) {
    settings
        .maxAge()
        .ifPresent(
            age -> {
              Row cutOff = sql.run(CUT_OFF, age.toMillis() / 1e3).iterator().next();
              new ExecutionDeletion(sql).expire(cutOff.getOffsetDateTime(0), this::count);
              cache.maxAge().ifPresent(new CacheEviction(sql)::olderThan);
            });
  }
}
