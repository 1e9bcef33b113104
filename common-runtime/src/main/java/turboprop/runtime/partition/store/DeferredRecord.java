package turboprop.runtime.partition.store;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A row of the table {@code deferred}: a record that was read, and is yet to be decided. */
public record DeferredRecord(Id id, String entity, ConsumerRecord<String, byte[]> record) {
  /** Orders deferred records by the number of the commit that stored them, then by index in it. */
  public record Id(long serial, int position) {}
}
