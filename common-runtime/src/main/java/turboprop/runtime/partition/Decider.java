package turboprop.runtime.partition;

import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import org.jboss.logging.Logger;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.telemetry.ExecutionLog;

/**
 * Takes a batch from inputs to decisions whose blobs are stored, and keeps one entity's fault from
 * the rest. When an input throws, its entity is restored and decided again with a fault in that
 * input's place. If the fault throws too, the input is set aside.
 */
final class Decider<S, E, F> {
  private static final Logger LOG = Logger.getLogger(Decider.class);
  private static final long BATCH_OUTPUT_BYTES = 16L << 20;

  private final Machine<S, E, F> machine;
  private final Shell<S, E, F> shell;
  private final EntityIo<S, E, F> io;
  private final ContentNames contentNames;
  private final OwnerMetrics metrics;

  Decider(
      Machine<S, E, F> machine,
      Shell<S, E, F> shell,
      EntityIo<S, E, F> io,
      ContentNames contentNames,
      OwnerMetrics metrics) {
    this.machine = machine;
    this.shell = shell;
    this.io = io;
    this.contentNames = contentNames;
    this.metrics = metrics;
  }

  /**
   * Leaves all work settled or deferred. A slice is cut short once it has made its share of a
   * batch's output.
   */
  Uni<Void> decide(List<Slice<S, E, F>> slices, List<Work<S, E, F>> batch, Instant now) {
    return io.restore(open(batch))
        .chain(
            () -> {
              slices.forEach(s -> decideInOrder(s, BATCH_OUTPUT_BYTES / slices.size(), now));
              return settle(open(batch), now);
            });
  }

  /** What this input decided cannot be stored. That counts as if it had thrown. */
  void blame(Work<S, E, F> work, Pending<E> pending, Throwable cause) {
    ExecutionLog.about(
        work.entity, () -> LOG.errorf(cause, "A decision for %s failed", work.entity));
    metrics.faults.increment();
    Work.blame(pending, cause);
    work.discardDecision();
  }

  /** Restores this work's entities, and decides all of their inputs afresh. */
  Uni<Void> decideAgain(List<Work<S, E, F>> works, Instant now) {
    if (works.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return io.restore(works)
        .chain(
            () -> {
              List<Work<S, E, F>> restored = open(works);
              for (Work<S, E, F> work : restored) {
                work.inputs.forEach(pending -> tryInput(work, pending, now));
              }
              return settle(restored, now);
            });
  }

  private Uni<Void> settle(List<Work<S, E, F>> works, Instant now) {
    return io.writeBlobs(works.stream().filter(work -> work.resident != null).toList())
        .chain(() -> decideAgain(open(works), now));
  }

  private void decideInOrder(Slice<S, E, F> slice, long share, Instant now) {
    long output = 0;
    int taken = 0;
    while (taken < slice.steps.size() && output < share) {
      Slice.Step<S, E, F> step = slice.steps.get(taken++);
      Work<S, E, F> work = step.work();
      Pending<E> pending = step.pending();
      if (work != null && pending != null && !work.deferred && !work.settled) {
        output -= work.outputBytes();
        tryInput(work, pending, now);
        output += work.outputBytes();
      }
    }
    slice.keepFirst(taken);
  }

  /** Does nothing once an earlier input has thrown. */
  private void tryInput(Work<S, E, F> work, Pending<E> pending, Instant now) {
    States.Resident<S> resident = work.resident;
    if (resident == null) {
      return;
    }
    Decision<F> decision =
        work.decision == null ? new Decision<>(now, contentNames) : work.decision;
    work.decision = decision;
    try {
      prepared(pending).dispatch(machine, resident.state(), decision);
    } catch (RuntimeException | StackOverflowError | AssertionError e) {
      blame(work, pending, e);
      return;
    }
    while (work.blobSources.size() < decision.blobs().size()) {
      work.blobSources.add(pending);
    }
  }

  private Input<E> prepared(Pending<E> pending) {
    return pending.record != null && pending.input instanceof Input.Happened<E> happened
        ? new Input.Happened<>(shell.prepare(happened.event()))
        : pending.input;
  }

  private List<Work<S, E, F>> open(List<Work<S, E, F>> works) {
    return works.stream().filter(work -> !work.deferred && !work.settled).toList();
  }
}
