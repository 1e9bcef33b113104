/**
 * Streams what attempts have printed. Reads the history, and in the blob store only paths that
 * follow from an attempt's id: never one that a request, a task or an agent names.
 */
package turboprop.admin.read.log;
