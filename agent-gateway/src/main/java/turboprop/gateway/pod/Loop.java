package turboprop.gateway.pod;

import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/** The pod runner's one thread. Once it is closed, work is dropped. */
final class Loop implements Executor, Delays {
  static final Cancellable NOTHING = () -> {};
  private static final Logger LOG = Logger.getLogger(Loop.class);

  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(
          1, daemons("pod-runner"), new ThreadPoolExecutor.DiscardPolicy());

  Loop() {
    thread.setRemoveOnCancelPolicy(true);
  }

  static ThreadFactory daemons(String name) {
    return work -> {
      Thread thread = new Thread(work, name);
      thread.setDaemon(true);
      return thread;
    };
  }

  @Override
  public void execute(Runnable work) {
    thread.execute(logged(work));
  }

  @Override
  public Cancellable after(Duration delay, Runnable work) {
    Future<?> timer = thread.schedule(logged(work), delay.toMillis() + 1, TimeUnit.MILLISECONDS);
    return () -> timer.cancel(false);
  }

  void close() {
    thread.shutdownNow();
  }

  private static Runnable logged(Runnable work) {
    return () -> {
      try {
        work.run();
      } catch (RuntimeException e) {
        LOG.error("A step of the pod runner failed", e);
      }
    };
  }
}
