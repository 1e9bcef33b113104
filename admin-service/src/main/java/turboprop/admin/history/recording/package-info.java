/**
 * Consumes the transitions topic and writes the history, one transaction for each batch. In that
 * transaction it also serves propeller's requests for children, cache entries and signals.
 */
package turboprop.admin.history.recording;
