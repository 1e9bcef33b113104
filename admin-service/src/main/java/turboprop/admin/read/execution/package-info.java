/**
 * Answers clients' questions about executions, their nodes, attempts and data, from the history and
 * the blob store. Its only change is to archive an execution. The views are pure.
 */
package turboprop.admin.read.execution;
