/** The signals that gates wait for. Owns their table, and tells propeller through the outbox. */
package turboprop.admin.history.signal;
