package turboprop.admin.history.recording;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.Records;
import turboprop.v1.Transition;
import turboprop.workflow.Protos;

/** A record of the transitions topic. */
record Arrival(int partition, long offset, @Nullable String key, ByteString value) {
  Transition transition() {
    Transition transition;
    try {
      transition = Protos.parse(Transition.parser(), value);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalArgumentException("it is not a Transition: " + e.getMessage(), e);
    }
    if (transition.getSequence() <= 0 || transition.getExecution().getRef().getUid().isEmpty()) {
      throw new IllegalArgumentException("it names no execution, or has no number");
    }
    // Under another key it may be in another partition, and overtake the transitions before it.
    if (!Records.key(transition.getExecution().getRef().getId()).equals(key)) {
      throw new IllegalArgumentException("its key is not that of its execution");
    }
    return transition;
  }

  /** Whether something waits for it: a request's sender, or a client of an execution that ended. */
  boolean isAwaited() {
    try {
      return !Records.isRoutine(transition());
    } catch (IllegalArgumentException unreadable) {
      return true;
    }
  }
}
