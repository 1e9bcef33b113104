/**
 * Runs a {@link turboprop.runtime.machine.Machine} durably, for the partitions that Kafka assigns
 * to this replica. An <em>entity</em> is one instance of the machine, which in both services is an
 * execution.
 *
 * <p>This package connects Kafka's threads to the rest. A service implements the package {@code
 * shell}, {@code owner} decides and commits batches, and {@code store} has the SQL.
 */
package turboprop.runtime.partition;
