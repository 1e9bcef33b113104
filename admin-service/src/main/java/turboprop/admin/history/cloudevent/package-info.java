/**
 * Republishes the transitions topic as Flyte's CloudEvents. {@code FlyteEvents} and {@code
 * FlyteCloudEvent} are pure. The relay has Kafka clients of its own, and only reads the database.
 *
 * <p>The CloudEvents SDK writes the Kafka records. Its event builder is not used, because that
 * takes only a URI as the source, and the source of a v2 event holds a node's id, which may be any
 * text.
 */
package turboprop.admin.history.cloudevent;
