package turboprop.gateway.runners.pod.http;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Notices that nothing has been heard on a connection for a whole timeout. */
final class IdleTimer {
  private static final int CHECKS_PER_TIMEOUT = 4;

  private final long intervalMillis;
  private final AtomicInteger quietChecks = new AtomicInteger();
  private volatile boolean stopped;

  IdleTimer(Duration timeout) {
    intervalMillis = timeout.toMillis() / CHECKS_PER_TIMEOUT;
  }

  /**
   * @param whileQuiet is called a few times before the timeout, to provoke an answer
   */
  void start(Runnable whileQuiet, Runnable onTimeout) {
    CompletableFuture.delayedExecutor(intervalMillis, TimeUnit.MILLISECONDS, Runnable::run)
        .execute(
            () -> {
              if (stopped) {
                return;
              }
              int quiet = quietChecks.getAndIncrement();
              if (quiet >= CHECKS_PER_TIMEOUT) {
                onTimeout.run();
                return;
              }
              start(whileQuiet, onTimeout);
              if (quiet > 0) {
                whileQuiet.run();
              }
            });
  }

  void heard() {
    quietChecks.set(0);
  }

  void stop() {
    stopped = true;
  }
}
