/**
 * What a service implements to run its state machine on the partition runtime, and how its side
 * effects report their results.
 */
package turboprop.runtime.partition.shell;
