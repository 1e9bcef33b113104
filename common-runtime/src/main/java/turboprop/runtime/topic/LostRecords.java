package turboprop.runtime.topic;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.jboss.logging.Logger;

/** Detects that Kafka no longer has the offset at which a service stopped reading. */
public final class LostRecords {
  private static final Logger LOG = Logger.getLogger(LostRecords.class);

  /** Not a Micrometer counter, which drops what is counted before the registry has started. */
  private final AtomicLong losses = new AtomicLong();

  public LostRecords(MeterRegistry meters, String service) {
    FunctionCounter.builder("turboprop.consumer.losses", losses, AtomicLong::get)
        .tag("service", service)
        .register(meters);
  }

  /** Repeats are harmless, so a log without the stored offset is read from its start. */
  public long resumeAt(TopicPartition partition, long stored, long earliest, long end) {
    if (stored >= earliest && stored <= end) {
      return stored;
    }
    String cause =
        stored < earliest
            ? "%d were deleted before they were read".formatted(earliest - stored)
            : "it ends at offset %d, but had been read up to %d".formatted(end, stored);
    report(partition, cause);
    return earliest;
  }

  public void report(TopicPartition partition, String cause) {
    losses.incrementAndGet();
    LOG.errorf(
        "Kafka has lost records of %s: %s. Status checks will make up for them;"
            + " see docs/operating/disasters.md",
        partition, cause);
  }
}
