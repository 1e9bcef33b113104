/**
 * Deletes executions and cache entries. An execution's row goes at once. Its history and folders
 * follow in the background, except for data that is still pointed to. Pointers are looked for only
 * after a deletion, so they cost a running execution nothing.
 */
package turboprop.admin.operate.retention;
