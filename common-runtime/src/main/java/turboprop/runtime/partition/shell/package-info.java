/** What a service implements to run its state machine, and how its effects report their results. */
package turboprop.runtime.partition.shell;
