/** Derives cache keys, which say when two calls of a task are the same. It stores nothing. */
package turboprop.workflow.cache;
