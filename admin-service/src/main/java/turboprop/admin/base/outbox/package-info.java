/**
 * Makes a change to admin's tables and the events that announce it one transaction. Touches the
 * {@code outbox} table and Kafka. It knows no feature.
 */
package turboprop.admin.base.outbox;
