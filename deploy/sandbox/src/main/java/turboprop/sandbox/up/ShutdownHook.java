package turboprop.sandbox.up;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/**
 * Turns Ctrl-C and SIGTERM into a request, and keeps the JVM alive until this is closed. The main
 * thread can then stop things in order. Separate shutdown hooks could not, because they run
 * concurrently.
 */
final class ShutdownHook implements AutoCloseable {
  private static final int TIMEOUT_SECONDS = 90;

  private final CountDownLatch requested = new CountDownLatch(1);
  private final CountDownLatch finished = new CountDownLatch(1);

  private ShutdownHook() {}

  static ShutdownHook hold() {
    var shutdown = new ShutdownHook();
    Runtime.getRuntime().addShutdownHook(new Thread(shutdown::requestAndWait, "shutdown"));
    return shutdown;
  }

  /** Asks the JVM itself, because it knows of a shutdown shortly before any hook runs. */
  boolean isRequested() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException shuttingDown) {
      return true;
    }
  }

  /**
   * Runs start-up work, and ignores its failure if a stop was requested meanwhile. In that case
   * Kafka can no longer add its shutdown hook, and Ctrl-C ends PostgreSQL's set-up programs.
   */
  void runStartup(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      if (!isRequested()) {
        throw e;
      }
    }
  }

  /** Sleeps, but wakes when a stop is requested. */
  void pause(int millis) {
    boolean unused = Uninterruptibles.awaitUninterruptibly(requested, Duration.ofMillis(millis));
  }

  void awaitRequest() throws InterruptedException {
    requested.await();
  }

  @Override
  public void close() {
    finished.countDown();
  }

  private void requestAndWait() {
    requested.countDown();
    if (!Uninterruptibles.awaitUninterruptibly(finished, Duration.ofSeconds(TIMEOUT_SECONDS))) {
      System.err.println("turboprop: Gave up waiting for a clean stop. No data is lost.");
    }
  }
}
