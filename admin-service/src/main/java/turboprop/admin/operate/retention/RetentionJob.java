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
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jboss.logging.Logger;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.catalog.registry.VersionStore;
import turboprop.admin.history.cache.CacheSettings;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.thread.Threads;

/**
 * Deletes expired executions and sweeps deleted ones, on its own thread and on one replica at a
 * time.
 */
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
  private final List<CatalogScan> catalog;
  private final AtomicBoolean nudged = new AtomicBoolean();
  private final AtomicBoolean expiryDue = new AtomicBoolean();
  private final ScheduledExecutorService thread = Threads.scheduler("admin-retention", 1);

  RetentionJob(
      @ReactiveDataSource("admin") Pool pool,
      BlobStore store,
      Configuration configuration,
      MeterRegistry meters,
      VersionStore versions) {
    this.pool = pool;
    this.catalog = CatalogScan.ofEveryKind(versions);
    this.store = store;
    settings = RetentionSettings.read(configuration);
    cache = CacheSettings.read(configuration);
    deleted = meters.counter("turboprop.admin.executions.deleted");
  }

  void start(@Observes StartupEvent event, BackgroundJobs jobs) {
    Duration interval = settings.interval();
    // A replica that is restarted more often than the interval must still get to it.
    Duration first = Collections.min(List.of(interval, Duration.ofMinutes(1)));
    jobs.repeat(
        first,
        interval,
        () -> {
          expiryDue.set(true);
          nudge();
        });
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
            round();
          });
    }
  }

  private void round() {
    try {
      SqlConnection connection = pool.getConnection().await().atMost(BlockingSql.TIMEOUT);
      try {
        alone(new BlockingSql(connection));
      } finally {
        connection.closeAndForget();
      }
    } catch (RuntimeException e) {
      if (!thread.isShutdown()) {
        LOG.warnf("Cannot remove what was deleted or has expired, and will try again: %s", e);
      }
    }
  }

  /** Every write goes over the connection that has the lock, and so fails if that is lost. */
  private void alone(BlockingSql sql) {
    if (sql.run(LOCK).get(0).getBoolean(0)) {
      try {
        if (expiryDue.getAndSet(false)) {
          expire(sql);
        }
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
              Row cutOff = sql.run(CUT_OFF, age.toMillis() / 1e3).get(0);
              new ExecutionDeletion(sql).expire(cutOff.getOffsetDateTime(0), this::count);
              cache.maxAge().ifPresent(new CacheEviction(sql)::olderThan);
            });
  }
}
