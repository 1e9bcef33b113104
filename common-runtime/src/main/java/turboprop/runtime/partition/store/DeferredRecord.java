package turboprop.runtime.partition.store;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A row of the table {@code deferred}: a record that was read, and is yet to be decided. */
public record DeferredRecord(Id id, String entity, ConsumerRecord<String, byte[]> record) {
  /** Orders a partition's deferred records: the commit that stored one, and its place in that. */
  public record Id(long serial, int position) {}
}
