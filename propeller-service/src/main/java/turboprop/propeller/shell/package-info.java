/**
 * The I/O around the engine: Kafka and PostgreSQL through the partition runtime, the blob store,
 * metrics and settings. No rule about executions lives here.
 */
package turboprop.propeller.shell;
