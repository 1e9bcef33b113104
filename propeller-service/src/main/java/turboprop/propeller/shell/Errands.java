package turboprop.propeller.shell;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import turboprop.propeller.engine.Errand;
import turboprop.propeller.engine.Input;
import turboprop.propeller.engine.Store;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.runtime.telemetry.Stalls;

/**
 * Performs errands on a few threads of their own, and waits out a store that is away. A run has at
 * most one errand, so the engine's limits bound the queue.
 */
final class Errands implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(Errands.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);

  final Stalls stalls = new Stalls();

  private final BlockingStore store;
  private final ScheduledThreadPoolExecutor threads;

  Errands(BlockingStore store, int threadCount, MeterRegistry meters) {
    this.store = store;
    threads = new ScheduledThreadPoolExecutor(threadCount, Errands::newThread);
    meters.gauge("turboprop.propeller.errands.waiting", threads, pool -> pool.getQueue().size());
  }

  void perform(Errand<?> errand, EventSink<Input> sink) {
    schedule(errand, sink, Duration.ZERO, stalls.of(sink.entity()));
  }

  /** Whoever owns the executions next asks for their errands again. */
  @Override
  public void close() {
    threads.shutdownNow();
  }

  private void schedule(
      Errand<?> errand, EventSink<Input> sink, Duration pause, Stalls.Entry stall) {
    try {
      var unused =
          threads.schedule(
              () -> attempt(errand, sink, pause, stall), pause.toMillis(), TimeUnit.MILLISECONDS);
    } catch (RejectedExecutionException e) {
      ExecutionLog.about(
          sink.entity(),
          () -> LOG.debugf(e, "Leaving an errand of %s to its next owner", sink.entity()));
    }
  }

  private void attempt(
      Errand<?> errand, EventSink<Input> sink, Duration lastPause, Stalls.Entry stall) {
    if (!sink.isOpen() || errand.isAbandoned()) {
      stall.end();
      return;
    }
    try {
      Errand.Result result = errand.perform(store.writingFor(errand.execution()));
      stall.end();
      // Closing interrupts a read, and that must not count as the run's failure.
      if (!threads.isShutdown()) {
        sink.send(result);
      }
    } catch (Store.Unavailable e) {
      stall.because(String.valueOf(e.getMessage()));
      schedule(errand, sink, longer(lastPause), stall);
    }
  }

  private static Duration longer(Duration pause) {
    Duration doubled = pause.isZero() ? FIRST_PAUSE : pause.multipliedBy(2);
    return doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE;
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "propeller-errand");
    thread.setDaemon(true);
    return thread;
  }
}
