package turboprop.runtime.partition.shell;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.Set;
import turboprop.runtime.telemetry.Stalls;

/**
 * The I/O around a {@link turboprop.runtime.machine.Machine}. Every method is called on the owner's
 * thread and must not block it.
 *
 * <p>A restore that fails with {@link turboprop.runtime.blob.BlobStoreUnavailable} is tried again,
 * and one that fails with {@link turboprop.runtime.machine.NewerRelease} is left to another
 * replica. Only that entity waits. Any other failure is the fault of that entity alone.
 */
public interface MachineShell<S, E, F> {
  /** An event, and the entity that it is for. */
  record Addressed<E>(String entity, E event) {}

  /**
   * Decodes a record. The record is set aside if this throws, or if its key does not match the
   * entity. The key matches if it is the entity's id or its leading segments: the key {@code
   * project/domain/name} matches the entity {@code project/domain/name/uid}.
   */
  Addressed<E> read(String topic, byte[] value) throws InvalidProtocolBufferException;

  /** Builds a state from its rows, of which an unknown entity has none. It may read blobs. */
  Uni<S> restore(String entity, Map<String, ByteString> rows);

  /** Whether other entities may be decided while one is still being restored. */
  default boolean mayRestoreLate() {
    return true;
  }

  /** False for a kind of event that a later release has added. It is kept for that release. */
  boolean knows(E event);

  /** Whether the event ends its entity whatever came before, so that it may overtake others. */
  default boolean isTermination(E event) {
    return false;
  }

  /** Builds a state that can decide a termination, without the blobs that are unavailable. */
  default Uni<S> restoreToTerminate(String entity, Map<String, ByteString> rows) {
    return restore(entity, rows);
  }

  /** Where this service lists the entities that wait, and why. */
  Stalls stalls();

  /** Attaches cached data that deciding this event needs. It may be called more than once. */
  default E prepare(E event) {
    return event;
  }

  /** Starts an effect whose decision has been committed. Its results go to the sink. */
  void perform(F effect, EventSink<E> sink);

  /**
   * Called before these partitions move. Completes once the next owner could find out the outcome
   * of every effect that is still in flight. Results are accepted until then, for a few seconds at
   * most.
   */
  default Uni<Void> quiesce(Set<Integer> partitions) {
    return Uni.createFrom().voidItem();
  }

  /** Called after these partitions have moved. Stop tracking their effects, but let them run. */
  default void released(Set<Integer> partitions) {}
}
