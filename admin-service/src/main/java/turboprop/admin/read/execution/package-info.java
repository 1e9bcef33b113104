/**
 * Answers clients' questions about executions, their nodes, attempts and data. Reads the record and
 * the blob store, and writes only whether an execution is archived. The views are pure.
 */
package turboprop.admin.read.execution;
