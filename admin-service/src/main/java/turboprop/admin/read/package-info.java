/** Answers clients' questions about executions, their data and their logs. */
package turboprop.admin.read;
