package turboprop.admin.base.job;

import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.quarkus.scheduler.Scheduler;
import io.smallrye.mutiny.Uni;
import jakarta.annotation.Priority;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import jakarta.interceptor.Interceptor;
import java.time.Duration;
import java.util.UUID;
import java.util.function.Supplier;

/** Runs jobs at intervals between start-up and shutdown. A job's bean needs {@code @Startup}. */
@Singleton
public final class BackgroundJobs {
  private final Scheduler scheduler;

  private volatile boolean started;
  private volatile boolean stopped;

  BackgroundJobs(Scheduler scheduler) {
    this.scheduler = scheduler;
  }

  /**
   * The regular runs make up for what a crashed replica or a failed run has left undone.
   *
   * @param action completes the log line "Cannot ..."
   */
  public BackgroundJob every(Duration interval, String action, Supplier<Uni<Void>> work) {
    var job = new BackgroundJob(action, work, () -> stopped);
    repeat(interval, interval, job::nudge);
    return job;
  }

  /** The task must not block. Times are rounded up to whole seconds. */
  public void repeat(Duration first, Duration interval, Runnable task) {
    scheduler
        .newJob(UUID.randomUUID().toString())
        .setDelayed(seconds(first))
        .setInterval(seconds(interval))
        .setSkipPredicate(run -> !started || stopped)
        .setAsyncTask(run -> Uni.createFrom().voidItem().invoke(task))
        .schedule();
  }

  void start(@Observes @Priority(Interceptor.Priority.PLATFORM_AFTER) StartupEvent event) {
    started = true;
  }

  void stop(@Observes @Priority(Interceptor.Priority.PLATFORM_BEFORE) ShutdownEvent event) {
    stopped = true;
  }

  private static String seconds(Duration duration) {
    return duration.plusSeconds(1).minusNanos(1).toSeconds() + "s";
  }
}
