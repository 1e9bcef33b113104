package turboprop.runtime.partition.owner;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.DeferredRecord;

/** An input whose decision is not committed yet, and where it came from. */
final class PendingInput<E> {
  final String entity;
  MachineInput<E> input;

  /** The timer that fell due, if this is one. */
  @Nullable String timer;

  boolean isTakeover;

  /** The record that it was read from, if any. */
  @Nullable ConsumerRecord<String, byte[]> record;

  /** Set once that record is in the table {@code deferred}. */
  DeferredRecord.@Nullable Id deferredAs;

  /** Runs if this is an effect's result, and it is dropped. */
  Runnable ifLost = () -> {};

  /** A copy of this termination was put ahead of the inputs before it. */
  boolean hasOvertaken;

  PendingInput(String entity, MachineInput<E> input) {
    this.entity = entity;
    this.input = input;
  }

  /** Drops a deferred record's content from memory. It is read back when the wait is over. */
  void unload() {
    if (deferredAs != null && input.asEvent().isPresent()) {
      input = new MachineInput.Unread<>(wasLost());
      record = null;
    }
  }

  boolean isTermination(MachineShell<?, E, ?> shell) {
    return input.asEvent().filter(shell::isTermination).isPresent();
  }

  boolean isUnloaded() {
    return record == null && input instanceof MachineInput.Unread;
  }

  boolean wasLost() {
    return input instanceof MachineInput.AfterLoss
        || (input instanceof MachineInput.Unread<E> unread && unread.wasLost());
  }
}
