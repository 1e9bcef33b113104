package turboprop.runtime.thread;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/**
 * The one thread that touches an owner's state. It never waits for I/O. It is not an event loop, so
 * that restoring a very large execution holds up no connection.
 */
public final class OwnerThread implements Executor {
  private static final Logger LOG = Logger.getLogger(OwnerThread.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(20);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

  private final String name;
  private final ScheduledThreadPoolExecutor executor;
  private final AtomicInteger outages = new AtomicInteger();

  public OwnerThread(String name) {
    this.name = name;
    executor = Threads.scheduler(name + "-owner", 1);
  }

  @Override
  public void execute(Runnable work) {
    executor.execute(logged(work));
  }

  /** The result serves to cancel the work. */
  public Future<?> schedule(Duration delay, Runnable work) {
    return executor.schedule(logged(work), delay.toMillis(), TimeUnit.MILLISECONDS);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Failures are logged.
  public void after(Duration delay, Runnable work) {
    schedule(delay, work);
  }

  /** Retries while the failure may be temporary, and logs the outage. Completes on this thread. */
  public <T> Uni<T> retryingOutages(
      Predicate<Throwable> passing, String what, Supplier<Uni<T>> call) {
    Uni<T> attempt = Uni.createFrom().deferred(call::get).emitOn(this);
    return attempt
        .onFailure(passing)
        .recoverWithUni(
            cause -> {
              outages.incrementAndGet();
              LOG.warnf("The %s cannot %s, and keeps trying: %s", name, what, cause);
              return attempt
                  .runSubscriptionOn(this)
                  .onFailure(passing)
                  .retry()
                  .withExecutor(executor)
                  .withBackOff(FIRST_PAUSE, LONGEST_PAUSE)
                  .indefinitely()
                  .invoke(() -> LOG.infof("The %s can %s again", name, what))
                  .eventually(() -> outages.decrementAndGet());
            });
  }

  /** Tries for as long as {@code again} says so. All of it happens on this thread. */
  public <T> Uni<T> retrying(
      Supplier<Uni<T>> call, Predicate<Throwable> again, Duration first, Duration longest) {
    return Uni.createFrom().emitter(result -> tryOnce(call, again, first, longest, result));
  }

  private <T> void tryOnce(
      Supplier<Uni<T>> call,
      Predicate<Throwable> again,
      Duration pause,
      Duration longest,
      UniEmitter<? super T> result) {
    Duration doubled = pause.multipliedBy(2);
    Duration nextPause = doubled.compareTo(longest) < 0 ? doubled : longest;
    Uni.createFrom()
        .<T>deferred(call::get)
        .emitOn(this)
        .subscribe()
        .with(
            result::complete,
            failure -> {
              if (again.test(failure)) {
                after(pause, () -> tryOnce(call, again, nextPause, longest, result));
              } else {
                result.fail(failure);
              }
            });
  }

  /** Safe for any thread. */
  public boolean isRetryingAnOutage() {
    return outages.get() > 0;
  }

  public void stop() {
    executor.shutdownNow();
  }

  private Runnable logged(Runnable work) {
    return () -> {
      try {
        work.run();
      } catch (RuntimeException | Error e) {
        LOG.errorf(e, "Unexpected failure on the %s's thread", name);
      }
    };
  }
}
