package turboprop.runtime.thread;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/**
 * The one thread that touches the state of a topic's reader. It never waits for I/O. It is not an
 * event loop, so that restoring a very large execution holds up no connection.
 */
public final class OwnerThread implements Executor {
  private static final Logger LOG = Logger.getLogger(OwnerThread.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(20);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(1);

  private final String service;
  private final ScheduledThreadPoolExecutor executor;

  /** The number of failures of each call that is being retried. */
  private final Set<AtomicInteger> outages = ConcurrentHashMap.newKeySet();

  public OwnerThread(String service) {
    this.service = service;
    executor = Threads.scheduler(service + "-owner", 1);
  }

  public String service() {
    return service;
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

  /**
   * Retries for as long as the call fails with an outage. Completes on this thread.
   *
   * @param what completes the log line "The propeller cannot ..."
   * @param ifRepeated runs if a retry succeeds. An earlier try may have taken effect too
   */
  public <T> Uni<T> retryingOutages(
      Predicate<Throwable> isOutage, String what, Supplier<Uni<T>> call, Runnable ifRepeated) {
    AtomicInteger failures = new AtomicInteger();
    return retrying(
            call, cause -> isOutage.test(cause) && noted(cause, what, failures), LONGEST_PAUSE)
        .invoke(
            () -> {
              if (failures.get() > 0) {
                ifRepeated.run();
              }
              if (failures.get() > 1) {
                LOG.infof("The %s can %s again", service, what);
              }
            })
        .eventually(() -> outages.remove(failures));
  }

  /** Logs the 2nd, 4th, 8th... failure. A single one is usually a harmless deadlock. */
  private boolean noted(Throwable cause, String what, AtomicInteger failures) {
    outages.add(failures);
    if (failures.incrementAndGet() > 1 && Integer.bitCount(failures.get()) == 1) {
      LOG.warnf("The %s cannot %s, and keeps trying: %s", service, what, cause);
    }
    return true;
  }

  /** Tries for as long as {@code again} says so, with growing pauses. Completes on this thread. */
  public <T> Uni<T> retrying(Supplier<Uni<T>> call, Predicate<Throwable> again, Duration longest) {
    return Uni.createFrom()
        .emitter(result -> tryOnce(call, again, FIRST_PAUSE.toMillis(), longest, result));
  }

  /** A pause is shortened at random, so that two replicas that deadlock do not do so again. */
  private <T> void tryOnce(
      Supplier<Uni<T>> call,
      Predicate<Throwable> again,
      long pauseMillis,
      Duration longest,
      UniEmitter<? super T> result) {
    long next = Math.min(2 * pauseMillis, longest.toMillis());
    Uni.createFrom()
        .<T>deferred(call::get)
        .emitOn(this)
        .subscribe()
        .with(
            result::complete,
            failure -> {
              if (again.test(failure)) {
                long pause = ThreadLocalRandom.current().nextLong(pauseMillis / 2, pauseMillis);
                after(Duration.ofMillis(pause), () -> tryOnce(call, again, next, longest, result));
              } else {
                result.fail(failure);
              }
            });
  }

  /** Safe for any thread. */
  public boolean isRetryingAnOutage() {
    return !outages.isEmpty();
  }

  /** Drops all work from now on, including the results of calls in flight. */
  public void stop() {
    executor.shutdownNow();
  }

  public boolean isStopped() {
    return executor.isShutdown();
  }

  private Runnable logged(Runnable work) {
    return () -> {
      try {
        work.run();
      } catch (RuntimeException | Error e) {
        LOG.errorf(e, "Unexpected failure on the %s's thread", service);
      }
    };
  }
}
