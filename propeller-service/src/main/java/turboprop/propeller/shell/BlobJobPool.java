package turboprop.propeller.shell;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import turboprop.propeller.engine.EngineEvent;
import turboprop.propeller.engine.run.BlobJob;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.runtime.partition.shell.EventSink;
import turboprop.runtime.telemetry.Stalls;
import turboprop.runtime.thread.Threads;

/**
 * Runs the engine's jobs on a few threads, and retries them while the blob store is unavailable. A
 * run has at most one job, so the engine's limits bound the queue.
 */
final class BlobJobPool implements AutoCloseable {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(5);

  final Stalls stalls = new Stalls();

  private final BlockingStore store;
  private final ScheduledThreadPoolExecutor threads;

  BlobJobPool(BlockingStore store, int threadCount, MeterRegistry meters) {
    this.store = store;
    threads = Threads.scheduler("propeller-blob-job", threadCount);
    meters.gauge("turboprop.propeller.errands.waiting", threads, pool -> pool.getQueue().size());
  }

  void perform(BlobJob<?> job, EventSink<EngineEvent> sink) {
    schedule(job, sink, Duration.ZERO, stalls.of(sink.entity()));
  }

  /** Drops the waiting jobs. The next owner of their executions starts them again. */
  @Override
  public void close() {
    threads.shutdownNow();
  }

  private void schedule(
      BlobJob<?> job, EventSink<EngineEvent> sink, Duration pause, Stalls.PossibleStall stall) {
    var unused =
        threads.schedule(
            () -> attempt(job, sink, pause, stall), pause.toMillis(), TimeUnit.MILLISECONDS);
  }

  private void attempt(
      BlobJob<?> job, EventSink<EngineEvent> sink, Duration lastPause, Stalls.PossibleStall stall) {
    if (!sink.isOpen() || job.isAbandoned()) {
      stall.end();
      return;
    }
    try {
      EngineEvent result = new EngineEvent.JobDone(job.perform(store.writingFor(job.execution())));
      stall.end();
      // Closing interrupts a read, and that must not count as the run's failure.
      if (!threads.isShutdown()) {
        sink.send(result);
      }
    } catch (EngineStore.Unavailable e) {
      stall.because(String.valueOf(e.getMessage()));
      schedule(job, sink, longer(lastPause), stall);
    }
  }

  private static Duration longer(Duration pause) {
    Duration doubled = pause.isZero() ? FIRST_PAUSE : pause.multipliedBy(2);
    return doubled.compareTo(LONGEST_PAUSE) < 0 ? doubled : LONGEST_PAUSE;
  }
}
