/**
 * The loop that runs the owned partitions: take a batch of inputs, decide it, commit it once under
 * the partitions' epochs, then publish. Start reading at {@link
 * turboprop.runtime.partition.owner.PartitionOwner}.
 *
 * <p>All state in this package is confined to the owner's thread, and needs no locks.
 */
package turboprop.runtime.partition.owner;
