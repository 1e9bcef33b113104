/**
 * The partition runtime's view of its Kafka consumer: which records to accept, and the copy of each
 * partition's last commit that it keeps in the consumer group's offsets.
 */
package turboprop.runtime.partition.offset;
