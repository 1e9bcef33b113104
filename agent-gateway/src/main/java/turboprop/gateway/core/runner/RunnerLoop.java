package turboprop.gateway.core.runner;

import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import turboprop.runtime.thread.Threads;

/**
 * A single thread that owns a runner's state and timers, so that the state needs no lock. It is a
 * Netty event loop, which lets it also do a gRPC channel's I/O. Once it is closed, work is dropped.
 */
public final class RunnerLoop implements Executor {
  public static final Cancellable NOTHING = () -> {};
  private static final Logger LOG = Logger.getLogger(RunnerLoop.class);

  private final EventLoop thread;

  public RunnerLoop(String name) {
    thread = new NioEventLoopGroup(1, Threads.factory(name)).next();
  }

  public EventLoop netty() {
    return thread;
  }

  @Override
  public void execute(Runnable work) {
    try {
      thread.execute(guarded(work));
    } catch (RejectedExecutionException e) {
      LOG.trace("Dropped work during the stop", e);
    }
  }

  public Cancellable after(Duration delay, Runnable work) {
    try {

      Future<?> timer = thread.schedule(guarded(work), delay.toNanos(), TimeUnit.NANOSECONDS);
      return () -> timer.cancel(false);
    } catch (RejectedExecutionException e) {
      return NOTHING;
    }
  }

  /** Completes after the delay, and during subscription if there is none. */
  public Uni<Void> pause(Duration delay) {
    return delay.isZero()
        ? Uni.createFrom().voidItem()
        : Uni.createFrom()
            .emitter(done -> done.onTermination(after(delay, () -> done.complete(null))::cancel));
  }

  /** Answers on this thread, with no detour if the answer already is. */
  public <T> Uni<T> bring(Uni<T> work) {
    return work.emitOn(
        answer -> {
          if (thread.inEventLoop()) {
            answer.run();
          } else {
            execute(answer);
          }
        });
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It is a daemon, and nothing waits for its end.
  public void close() {
    thread.parent().shutdownGracefully(100, 1000, TimeUnit.MILLISECONDS);
  }

  private Runnable guarded(Runnable work) {
    return () -> {
      try {
        if (!thread.isShuttingDown()) {
          work.run();
        }
      } catch (RuntimeException e) {
        LOG.error("A step of a runner failed", e);
      }
    };
  }
}
