/** Streams an execution's transitions to clients as they are committed, on any replica. */
package turboprop.admin.history.watch;
