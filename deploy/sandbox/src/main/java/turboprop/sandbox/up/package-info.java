/** Runs the sandbox: checks what it needs, starts Kafka, PostgreSQL and Quarkus, and stops them. */
package turboprop.sandbox.up;
