/** Commits a change to admin's tables with the Kafka events that announce it. Knows no feature. */
package turboprop.admin.base.outbox;
