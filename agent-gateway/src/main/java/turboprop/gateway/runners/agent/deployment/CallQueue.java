package turboprop.gateway.runners.agent.deployment;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.gateway.core.runner.RunnerLoop;

/**
 * Calls about existing jobs, made in order within a rate and a limit on calls in flight. It holds
 * at most one for each job. For the deployment's thread only.
 */
public final class CallQueue {
  private static final Logger LOG = Logger.getLogger(CallQueue.class);

  private final RunnerLoop loop;
  private final TokenBucket rateLimit;
  private final int maxInFlight;
  private final Set<Supplier<Uni<?>>> waiting = new LinkedHashSet<>();
  private int inFlight;

  CallQueue(RunnerLoop loop, TokenBucket rateLimit, int maxInFlight) {
    this.loop = loop;
    this.rateLimit = rateLimit;
    this.maxInFlight = maxInFlight;
  }

  /** Queues a call, which handles its own outcome. Cancelling gives up its place in the queue. */
  public Cancellable add(Supplier<Uni<?>> call) {
    waiting.add(call);
    serve();
    return () -> waiting.remove(call);
  }

  private void serve() {
    while (inFlight < maxInFlight && !waiting.isEmpty()) {
      Supplier<Uni<?>> call = waiting.iterator().next();
      waiting.remove(call);
      inFlight++;
      loop.pause(rateLimit.book(System.nanoTime()))
          .chain(call::get)
          .onTermination()
          .invoke(() -> loop.execute(this::finished))
          .subscribe()
          .with(done -> {}, bug -> LOG.error("A call to an agent was not dealt with", bug));
    }
  }

  private void finished() {
    inFlight--;
    serve();
  }
}
