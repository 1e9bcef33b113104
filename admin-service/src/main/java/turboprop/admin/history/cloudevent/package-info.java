/**
 * Republishes the transitions topic as Flyte's CloudEvents. {@code FlyteEvents} and {@code
 * CloudEvent} are pure. The relay has a thread and Kafka clients of its own, and only reads the
 * database.
 */
package turboprop.admin.history.cloudevent;
