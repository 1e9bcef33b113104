/**
 * Streams an execution's transitions to clients as they are committed, on any replica. Only reads
 * the record.
 */
package turboprop.admin.history.watch;
