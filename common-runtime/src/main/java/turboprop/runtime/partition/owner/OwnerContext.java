package turboprop.runtime.partition.owner;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.topic.OrderedSender;

/**
 * What all partition owners in a JVM share.
 *
 * @param tombstoneLife must be longer than any record stays on a topic
 * @param handOverTimeout how long effects in flight may delay a partition's move
 * @param terminationWait how long an unavailable blob may delay a termination
 */
public record OwnerContext(
    Supplier<OrderedSender> newSender,
    BlobStore blobs,
    MeterRegistry meters,
    Duration tombstoneLife,
    Duration handOverTimeout,
    Duration terminationWait) {}
