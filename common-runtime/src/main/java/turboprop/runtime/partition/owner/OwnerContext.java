package turboprop.runtime.partition.owner;

import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.topic.OrderedSender;

/**
 * What all hosts in a JVM share.
 *
 * @param tombstoneLife longer than any record stays on a topic
 * @param handOverTimeout how long effects in flight may hold up a partition that is to move
 * @param terminationWait how long a blob that is unavailable may hold up a termination
 */
public record OwnerContext(
    Supplier<OrderedSender> newSender,
    BlobStore blobs,
    MeterRegistry meters,
    Duration tombstoneLife,
    Duration handOverTimeout,
    Duration terminationWait) {}
