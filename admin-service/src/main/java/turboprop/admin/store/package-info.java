/**
 * The tables of executions: their rows, history, deferred requests and what is left after deletion.
 * Many statements span several of these tables to save round trips, so one package holds them all.
 * Plain SQL only.
 */
package turboprop.admin.store;
