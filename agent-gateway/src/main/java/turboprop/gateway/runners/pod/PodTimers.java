package turboprop.gateway.runners.pod;

import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;

/** Runs work later, on the thread that asked. */
interface PodTimers {
  Cancellable after(Duration delay, Runnable work);

  /** A quarter of a second, doubling up to half a minute. */
  static Duration backoff(int failures) {
    return Duration.ofMillis(Math.min(250L << Math.min(failures, 10), 30_000));
  }
}
