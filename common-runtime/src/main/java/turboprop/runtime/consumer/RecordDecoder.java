package turboprop.runtime.consumer;

import com.google.protobuf.InvalidProtocolBufferException;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Decodes the values of one topic. */
public interface RecordDecoder<T> {
  T parse(byte[] value) throws InvalidProtocolBufferException;

  /** Throws {@link IllegalArgumentException}, with the reason, if the record is a bad one. */
  static <T> T decode(ConsumerRecord<String, byte[]> record, RecordDecoder<T> decoder) {
    if (record.value() == null) {
      throw new IllegalArgumentException("The record has no value");
    }
    try {
      return decoder.parse(record.value());
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalArgumentException("The record cannot be decoded: " + e.getMessage(), e);
    }
  }
}
