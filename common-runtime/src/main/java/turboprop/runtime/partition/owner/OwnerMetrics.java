package turboprop.runtime.partition.owner;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.concurrent.atomic.AtomicLong;
import org.jboss.logging.Logger;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.runtime.telemetry.Stalls;

/** The runtime's meters, tagged with the service that it runs. */
final class OwnerMetrics {
  private static final Logger LOG = Logger.getLogger(OwnerMetrics.class);

  final Timer batches;
  final Counter inputs;
  final Counter faults;
  final Counter fenced;
  final Counter lostCommits;
  final AtomicLong partitions = new AtomicLong();
  final AtomicLong unacknowledgedBytes = new AtomicLong();
  final AtomicLong outboxWaitingSinceMillis = new AtomicLong(Long.MAX_VALUE);

  OwnerMetrics(MeterRegistry registry, String service, Stalls stalls) {
    Tags tags = Tags.of("service", service);
    batches = registry.timer("turboprop.runtime.batches", tags);
    inputs = registry.counter("turboprop.runtime.inputs", tags);
    faults = registry.counter("turboprop.runtime.faults", tags);
    fenced = registry.counter("turboprop.runtime.fenced", tags);
    lostCommits = registry.counter("turboprop.runtime.lost.commits", tags);
    registry.gauge("turboprop.runtime.stalled", tags, stalls, Stalls::executions);
    registry.gauge("turboprop.runtime.partitions", tags, partitions);
    registry.gauge("turboprop.runtime.outbox.bytes", tags, unacknowledgedBytes);
    registry.gauge(
        "turboprop.outbox.age.seconds",
        tags,
        outboxWaitingSinceMillis,
        since -> Math.max(0, System.currentTimeMillis() - since.get()) / 1000.0);
  }

  /** Counts and logs a failure that affects one entity, which the format has a place for. */
  void reportFault(String entity, String format, Throwable cause) {
    ExecutionLog.about(entity, () -> LOG.errorf(cause, format, entity));
    faults.increment();
  }
}
