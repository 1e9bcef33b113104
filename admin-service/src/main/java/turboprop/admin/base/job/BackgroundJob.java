package turboprop.admin.base.job;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jboss.logging.Logger;

/**
 * Background work that runs at most once at a time. Every nudge is followed by a run that starts
 * after it. Nudges that come during a run share the next run. A failed run is only logged.
 */
public final class BackgroundJob {
  private static final Logger LOG = Logger.getLogger(BackgroundJob.class);

  /** Without it, a run that hangs on a silently dropped connection would block all later runs. */
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  private final String action;
  private final BooleanSupplier stopped;
  private final Supplier<Uni<Void>> work;
  private final AtomicInteger nudges = new AtomicInteger();
  private volatile boolean failing;

  BackgroundJob(String action, Supplier<Uni<Void>> work, BooleanSupplier stopped) {
    this.action = action;
    this.work = work;
    this.stopped = stopped;
  }

  public void nudge() {
    if (nudges.getAndIncrement() == 0) {
      run();
    }
  }

  private void run() {
    if (stopped.getAsBoolean()) {
      return;
    }
    int served = nudges.get();
    Uni.createFrom()
        .<Void>deferred(work::get)
        .ifNoItem()
        .after(TIMEOUT)
        .fail()
        .subscribe()
        .with(
            done -> {
              failing = false;
              finish(served);
            },
            cause -> {
              if (!failing && !stopped.getAsBoolean()) {
                LOG.warnf("Cannot %s for now: %s", action, cause);
              }
              failing = true;
              finish(served);
            });
  }

  private void finish(int served) {
    if (nudges.addAndGet(-served) > 0) {
      run();
    }
  }
}
