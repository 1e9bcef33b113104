package turboprop.admin.history.recording;

import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import turboprop.runtime.consumer.RecordDecoder;
import turboprop.runtime.machine.Records;
import turboprop.v1.Transition;
import turboprop.workflow.Protos;

/** Decodes and checks the records of the transitions topic. */
final class TransitionRecords {
  private TransitionRecords() {}

  static Transition read(ConsumerRecord<String, byte[]> record) {
    Transition transition =
        RecordDecoder.decode(record, value -> Protos.parse(Transition.parser(), value));
    if (transition.getSequence() <= 0 || transition.getExecution().getRef().getUid().isEmpty()) {
      throw new IllegalArgumentException("it names no execution, or has no number");
    }
    // With another key the record could be in another partition, and overtake earlier transitions.
    if (!Records.key(transition.getExecution().getRef().getId()).equals(record.key())) {
      throw new IllegalArgumentException("its key is not that of its execution");
    }
    return transition;
  }

  static Optional<Transition> readIfValid(ConsumerRecord<String, byte[]> record) {
    try {
      return Optional.of(read(record));
    } catch (IllegalArgumentException bad) {
      return Optional.empty();
    }
  }
}
