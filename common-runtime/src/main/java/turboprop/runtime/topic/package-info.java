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
 * <p>The readers that change state are SmallRye channels, and share {@link
 * turboprop.runtime.consumer}. Two of admin's readers change no state, and poll {@link
 * turboprop.runtime.topic.PlainConsumers} themselves.
 *
 * <p>The heartbeat reader needs every partition on every replica. A channel always has a group id,
 * a random one if none is set, and it must either join that group or list its partitions in its
 * settings. Joining would leave a new group behind at each start, and the partitions are known only
 * once Kafka has answered.
 *
 * <p>The CloudEvents relay closes its consumer after a failure, so that a replica that can reach
 * the destination gets its partitions. A channel keeps one consumer for the life of the service. It
 * goes on polling, and so keeps its partitions, however long its reader waits.
 */
package turboprop.runtime.topic;
