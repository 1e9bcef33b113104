/**
 * Runs a {@link turboprop.runtime.machine.Machine} durably, for the partitions that Kafka assigns
 * to this instance: decide a batch, commit it once under the partitions' epochs, then publish.
 *
 * <p>{@link turboprop.runtime.partition.PartitionHost} faces Kafka's threads. Everything behind it
 * belongs to one thread, the owner's, and needs no locks.
 */
package turboprop.runtime.partition;
