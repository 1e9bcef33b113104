package turboprop.runtime.topic;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A record that cannot be decoded or applied, and is set aside. */
public record BadRecord(ConsumerRecord<String, byte[]> record, String cause) {}
