/** Records the transitions of executions, and does what follows from them. */
package turboprop.admin.history;
