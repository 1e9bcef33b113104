package turboprop.runtime.telemetry;

import com.google.protobuf.InvalidProtocolBufferException;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.config.PlatformSettings;
import turboprop.runtime.config.TelemetrySettings;
import turboprop.runtime.thread.Threads;
import turboprop.state.v1.Outgoing;

/**
 * Traces executions, on a thread that starts with the first span. Callers never wait: when that
 * thread falls behind, spans are dropped and counted.
 */
@Singleton
public class Tracing {
  private static final Logger LOG = Logger.getLogger(Tracing.class);
  private static final int QUEUED_BYTES = 16 << 20;
  private static final int BYTES_PER_ENTRY = 1024;
  private static final int OPEN_SPANS = 100_000;
  private static final Duration LAST_EXPORT_TIMEOUT = Duration.ofSeconds(2);

  private final TelemetrySettings settings;
  private final String instance;
  private final Counter dropped;
  private final Semaphore room = new Semaphore(QUEUED_BYTES);
  private final RecordSpans spans = new RecordSpans(OPEN_SPANS);
  private final ExecutorService thread = Threads.pool("tracing", 1);
  private volatile @Nullable SpanExport export;

  Tracing(PlatformSettings platform, MeterRegistry meters) {
    settings = platform.telemetry();
    instance = platform.instance();
    dropped = meters.counter("turboprop.tracing.dropped");
  }

  public boolean isOn() {
    return settings.tracesUrl().isPresent();
  }

  public void add(FinishedSpan span) {
    whenSampled(span.execution.getUid(), 0, () -> send(span));
  }

  void published(Outgoing record) {
    whenSampled(PublishListener.uid(record), record.getValue().size(), () -> sendSpansOf(record));
  }

  @PreDestroy
  void flush() {
    thread.shutdown();
    try {
      if (!thread.awaitTermination(LAST_EXPORT_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.warn("Stopping with spans that were not sent");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    SpanExport started = export;
    if (started != null) {
      started.close(LAST_EXPORT_TIMEOUT);
    }
  }

  private void whenSampled(String uid, int bytes, Runnable work) {
    if (!isOn() || !TraceIds.isSampled(uid, settings.sampleRatio())) {
      return;
    }
    int weight = BYTES_PER_ENTRY + bytes;
    if (!room.tryAcquire(weight)) {
      dropped.increment();
      return;
    }
    try {
      thread.execute(
          () -> {
            room.release(weight);
            work.run();
          });
    } catch (RejectedExecutionException stopped) {
      dropped.increment();
    }
  }

  private void sendSpansOf(Outgoing record) {
    try {
      spans.endedBy(record).forEach(this::send);
    } catch (InvalidProtocolBufferException e) {
      dropped.increment();
    }
  }

  private void send(FinishedSpan span) {
    SpanExport started = export;
    if (started == null) {
      started = new SpanExport(settings.tracesUrl().orElseThrow(), instance);
      export = started;
    }
    started.send(span);
  }
}
