/**
 * Consumes the transitions topic and writes the record that clients read, one transaction per
 * batch. In that transaction it serves propeller's requests, through the launch, cache and signal
 * packages. The folding is pure; only the stores, the recorder and the consumer do I/O.
 */
package turboprop.admin.history.recording;
