package turboprop.runtime.consumer;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A record that cannot be decoded or applied. Its reader stores it for operators and reads on. */
public record BadRecord(ConsumerRecord<String, byte[]> record, String cause) {
  public static final int MAX_CAUSE_CHARS = 2000;

  /** Makes the cause fit for a text column. */
  public BadRecord {
    cause = cause.substring(0, Math.min(cause.length(), MAX_CAUSE_CHARS)).replace('\0', '\uFFFD');
  }
}
