package turboprop.sandbox.up;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Turns Ctrl-C and SIGTERM into a request, and keeps the JVM alive until this is closed. The main
 * thread can so stop things in order, which shutdown hooks, running side by side, cannot.
 */
final class Shutdown implements AutoCloseable {
  private static final int PATIENCE_SECONDS = 90;

  private final CountDownLatch requested = new CountDownLatch(1);
  private final CountDownLatch finished = new CountDownLatch(1);

  private Shutdown() {}

  static Shutdown hold() {
    var shutdown = new Shutdown();
    Runtime.getRuntime().addShutdownHook(new Thread(shutdown::requestAndWait, "shutdown"));
    return shutdown;
  }

  /** Asks the JVM, which knows a moment before any hook has run. */
  boolean isRequested() {
    try {
      Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
      return false;
    } catch (IllegalStateException shuttingDown) {
      return true;
    }
  }

  /**
   * Runs work that starts things. A stop that overtakes it makes it fail in ways that mean nothing:
   * Kafka can no longer add its shutdown hook, and Ctrl-C ends PostgreSQL's set-up programs.
   */
  void unlessOvertaken(Runnable work) {
    try {
      work.run();
    } catch (RuntimeException e) {
      if (!isRequested()) {
        throw e;
      }
    }
  }

  /** Sleeps, but not past a request. */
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
    try {
      if (!finished.await(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
        System.err.println("turboprop: Gave up waiting for a clean stop. No data is lost.");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
