/**
 * What the three readers that change state have in common. Admin's history, propeller and the
 * gateway each take whole polls from a SmallRye channel, and work on them on an {@link
 * turboprop.runtime.thread.OwnerThread}, which also waits out outages. {@link
 * turboprop.runtime.consumer.ConsumerOffsets} says where to read, and {@link
 * turboprop.runtime.consumer.SetAsideRecords} keeps what cannot be decoded or applied.
 *
 * <p>Admin resumes from the consumer group's offsets, because its history ignores a transition
 * whose number it has seen. Propeller and the gateway resume from offsets that they commit in
 * PostgreSQL with their state, because deciding a record twice could start an effect twice.
 */
package turboprop.runtime.consumer;
