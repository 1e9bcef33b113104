package turboprop.gateway.agent;

import io.netty.channel.EventLoop;
import io.netty.channel.nio.NioEventLoopGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;

/**
 * The one thread of a deployment. It also does the deployment's network I/O, so handing work to it
 * is the only hop on the way to the agent. Once it is closed, work is dropped.
 */
final class Loop implements Executor {
  static final Cancellable NOTHING = () -> {};
  private static final Logger LOG = Logger.getLogger(Loop.class);

  private final EventLoop thread;

  Loop(String name) {
    thread = new NioEventLoopGroup(1, new DefaultThreadFactory("agent-" + name, true)).next();
  }

  EventLoop netty() {
    return thread;
  }

  @Override
  public void execute(Runnable work) {
    try {
      thread.execute(work);
    } catch (RejectedExecutionException e) {
      LOG.trace("Dropped work during the stop", e);
    }
  }

  Cancellable after(Duration delay, Runnable work) {
    try {
      // Through execute, which logs what the work throws. The future would keep it unseen.
      Future<?> timer = thread.schedule(() -> execute(work), delay.toNanos(), TimeUnit.NANOSECONDS);
      return () -> timer.cancel(false);
    } catch (RejectedExecutionException e) {
      return NOTHING;
    }
  }

  /** Completes after the delay, and during subscription if there is none. */
  Uni<Void> pause(Duration delay) {
    return delay.isZero()
        ? Uni.createFrom().voidItem()
        : Uni.createFrom()
            .emitter(done -> done.onTermination(after(delay, () -> done.complete(null))::cancel));
  }

  /** Answers on this thread, with no detour if the answer already is. */
  <T> Uni<T> bring(Uni<T> work) {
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
  void close() {
    thread.parent().shutdownGracefully(100, 1000, TimeUnit.MILLISECONDS);
  }
}
