/**
 * Makes a change to admin's tables and the events that announce it one transaction. Touches the
 * {@code outbox} table and Kafka, and no other package of admin.
 */
package turboprop.admin.outbox;
