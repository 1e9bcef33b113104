package turboprop.runtime.partition.owner;

import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.shell.MachineShell;

/**
 * Turns a batch's inputs into decisions, and has their blobs written. One entity's failure does not
 * affect the others: when an input throws, its entity is restored and decided again with a fault in
 * place of that input. If the fault throws too, the input is set aside.
 */
record BatchDecider<S, E, F>(
    Machine<S, E, F> machine,
    MachineShell<S, E, F> shell,
    EntityIo<S, E, F> io,
    ContentNames contentNames,
    OwnerMetrics metrics) {

  private static final long BATCH_OUTPUT_BYTES = 16L << 20;

  /**
   * Afterwards all work is settled or deferred. A partition that has produced its share of the
   * batch's output limit leaves its remaining inputs to the next batch.
   */
  Uni<Void> decide(
      List<PartitionBatch<S, E, F>> parts, List<EntityWork<S, E, F>> batch, Instant now) {
    return io.restore(open(batch))
        .chain(
            () -> {
              parts.forEach(s -> decideInOrder(s, BATCH_OUTPUT_BYTES / parts.size(), now));
              return settle(open(batch), now);
            });
  }

  /** Restores this work's entities, and decides all of their inputs afresh. */
  Uni<Void> decideAgain(List<EntityWork<S, E, F>> works, Instant now) {
    if (works.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return io.restore(works)
        .chain(
            () -> {
              List<EntityWork<S, E, F>> restored = open(works);
              for (EntityWork<S, E, F> work : restored) {
                work.inputs.forEach(pending -> tryInput(work, pending, now));
              }
              return settle(restored, now);
            });
  }

  private Uni<Void> settle(List<EntityWork<S, E, F>> works, Instant now) {
    return io.writeBlobs(works.stream().filter(work -> work.cached != null).toList())
        .chain(() -> decideAgain(open(works), now));
  }

  private void decideInOrder(PartitionBatch<S, E, F> part, long share, Instant now) {
    long output = 0;
    int taken = 0;
    while (taken < part.steps.size() && output < share) {
      PartitionBatch.TakenInput<S, E, F> step = part.steps.get(taken++);
      EntityWork<S, E, F> work = step.work();
      PendingInput<E> pending = step.pending();
      if (work != null && pending != null && !work.deferred && !work.settled) {
        output -= work.outputBytes();
        tryInput(work, pending, now);
        output += work.outputBytes();
      }
    }
    part.keepFirst(taken);
  }

  /** Does nothing once an earlier input has thrown. */
  private void tryInput(EntityWork<S, E, F> work, PendingInput<E> pending, Instant now) {
    StateCache.CachedState<S> cached = work.cached;
    if (cached == null) {
      return;
    }
    Decision<F> decision =
        work.decision == null ? new Decision<>(now, contentNames) : work.decision;
    work.decision = decision;
    try {
      prepared(pending).dispatch(machine, cached.state(), decision);
    } catch (RuntimeException | StackOverflowError | AssertionError e) {
      work.fail(pending, e, metrics);
      return;
    }
    while (work.blobSources.size() < decision.blobs().size()) {
      work.blobSources.add(pending);
    }
  }

  private MachineInput<E> prepared(PendingInput<E> pending) {
    return pending.record != null && pending.input instanceof MachineInput.EventArrived<E> arrived
        ? new MachineInput.EventArrived<>(shell.prepare(arrived.event()))
        : pending.input;
  }

  private List<EntityWork<S, E, F>> open(List<EntityWork<S, E, F>> works) {
    return works.stream().filter(work -> !work.deferred && !work.settled).toList();
  }
}
