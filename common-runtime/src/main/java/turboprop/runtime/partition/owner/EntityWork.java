package turboprop.runtime.partition.owner;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.Decision;

/**
 * One entity's part of a batch: its inputs in order, and then its decision. If its I/O is slow, the
 * work outlives the batch and moves to the partition's {@link Deferrals}.
 */
final class EntityWork<S, E, F> {
  private static final CompletableFuture<Void> IDLE = CompletableFuture.completedFuture(null);

  final PartitionLease<S, E, F> lease;
  final String entity;
  final List<PendingInput<E>> inputs = new ArrayList<>();

  /** The inputs that have arrived for the entity since this work was deferred. */
  final List<PendingInput<E>> behind = new ArrayList<>(0);

  /** For each of the decision's blobs, in order, the input that asked for it. */
  final List<PendingInput<E>> blobSources = new ArrayList<>(0);

  /** Null until the state is loaded. It stays null if the state cannot be restored. */
  StateCache.@Nullable CachedState<S> cached;

  @Nullable Decision<F> decision;

  /** The restore or the writes in flight. It completes on the owner's thread, and never fails. */
  CompletableFuture<Void> io = IDLE;

  /** The current batch does not wait for this work, and only stores its records. */
  boolean deferred;

  /** Nothing is left to do but commit. */
  boolean settled;

  /** Set, to the reason, if only a later release can do this work. */
  @Nullable String needsUpgrade;

  /** Nobody waits for its I/O any longer. */
  boolean cancelled;

  EntityWork(PartitionLease<S, E, F> lease, String entity) {
    this.lease = lease;
    this.entity = entity;
  }

  long outputBytes() {
    return decision == null ? 0 : decision.outputBytes();
  }

  boolean isTakenOver() {
    return inputs.stream().anyMatch(pending -> pending.isTakeover);
  }

  /** Records that are unloaded stay in {@code deferred}, where the next owner tries them again. */
  void dropInputs(String cause) {
    inputs.removeIf(PendingInput::isUnloaded);
    inputs.forEach(pending -> pending.input = new MachineInput.Dropped<>(cause));
    settled = true;
  }

  /**
   * Replaces an input that failed by a fault, or drops it if it was a fault already. The decision
   * has changed the state in place, so both are discarded.
   */
  void fail(PendingInput<E> pending, Throwable cause, OwnerMetrics metrics) {
    metrics.reportFault(entity, "A decision for %s failed", cause);
    pending.input =
        pending.input instanceof MachineInput.Faulted
            ? new MachineInput.Dropped<>(cause.toString())
            : new MachineInput.Faulted<>(pending.input, cause.toString());
    cached = null;
    decision = null;
    blobSources.clear();
    settled = false;
  }
}
