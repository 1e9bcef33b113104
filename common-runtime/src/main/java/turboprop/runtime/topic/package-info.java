/**
 * Kafka as all three services use it: topics, consumer groups, publishing and heartbeats.
 *
 * <h2>Publishing</h2>
 *
 * <p>Admin's outbox, status checks and heartbeats go through a SmallRye channel, {@link
 * turboprop.runtime.topic.Publisher}. The partition runtime gives its records to that channel's
 * producer directly, for two reasons. The channel schedules each record separately: on two cores it
 * takes about 35 ms to get 1,000 records acknowledged, as a wide step needs, and the producer takes
 * 15 ms. For up to five records there is no difference. And the channel cannot withdraw what it has
 * queued, so after a failed send each later record is failed and logged one by one.
 *
 * <h2>Consuming</h2>
 *
 * <p>The readers that change state are SmallRye channels with the same settings. All readers decode
 * through {@link turboprop.runtime.topic.RecordDecoder}, and those that change state store a {@link
 * turboprop.runtime.topic.BadRecord} and read on.
 *
 * <p>Offsets have two homes. Propeller and the gateway commit them in PostgreSQL with their state,
 * because deciding a record twice could start an effect twice. Admin's history ignores a transition
 * whose number it has seen, so admin needs no partition owners and keeps its offsets in Kafka.
 *
 * <p>Two of admin's readers change no state, and poll {@link
 * turboprop.runtime.topic.PlainConsumers} themselves. The heartbeat reader needs every partition
 * without a group, while a channel always has a group id, and must either join that group or list
 * its partitions in its settings. The CloudEvents relay closes its consumer after a failure and
 * opens a new one at the saved offsets, while a channel keeps one consumer for the life of the
 * service.
 */
package turboprop.runtime.topic;
