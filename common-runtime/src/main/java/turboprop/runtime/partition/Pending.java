package turboprop.runtime.partition;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** An input whose decision is not committed yet, and where it came from. */
final class Pending<E> {
  final String entity;
  Input<E> input;

  /** The timer that fell due, if this is one. */
  @Nullable String timer;

  boolean isTakeover;

  /** The record that it was read from, if any. */
  @Nullable ConsumerRecord<String, byte[]> record;

  /** Set once that record is in the table {@code deferred}. */
  DeferredRecord.@Nullable Id deferredAs;

  /** Runs if news from an effect is dropped. */
  Runnable ifLost = () -> {};

  /** A copy of this termination was put ahead of the inputs before it. */
  boolean hasOvertaken;

  Pending(String entity, Input<E> input) {
    this.entity = entity;
    this.input = input;
  }

  /** Lets go of a stored record's content, so that a long wait takes little memory. */
  void unload() {
    if (deferredAs != null && input.asEvent().isPresent()) {
      input = new Input.Unread<>(wasLost());
      record = null;
    }
  }

  boolean isUnloaded() {
    return record == null && input instanceof Input.Unread;
  }

  boolean wasLost() {
    return input instanceof Input.AfterLoss
        || (input instanceof Input.Unread<E> unread && unread.wasLost());
  }
}
