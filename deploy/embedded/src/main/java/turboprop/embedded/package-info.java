/**
 * Runs a real Kafka broker and a real PostgreSQL server out of a folder, on loopback. Knows nothing
 * of Turboprop's services or of Quarkus, so the sandbox and every module's tests can use it.
 */
package turboprop.embedded;
