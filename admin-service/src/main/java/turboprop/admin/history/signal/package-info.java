/**
 * The signals that gates wait for. Owns the signals table, and tells propeller through the outbox.
 */
package turboprop.admin.history.signal;
