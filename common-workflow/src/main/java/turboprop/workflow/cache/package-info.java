/** Says when two calls of a task are the same call. Stores nothing. */
package turboprop.workflow.cache;
