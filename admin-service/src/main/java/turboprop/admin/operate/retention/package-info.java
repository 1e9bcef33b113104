/**
 * Deletes executions and cache entries. An execution's row goes at once. Its record and its folders
 * follow in the background, except for what is still pointed to. Pointers are looked for only when
 * something has been deleted, so no step pays for them.
 */
package turboprop.admin.operate.retention;
