package turboprop.gateway.runners.process;

import io.smallrye.mutiny.Uni;
import java.math.BigDecimal;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.runner.SlotQueue;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.process.program.TaskProgram.HostResources;
import turboprop.v1.SlotUsage;

/**
 * The host's GPUs, memory, cores and slots, each with a queue. Every attempt takes them in that
 * order, which rules out deadlock. An attempt that asks for more than there is gets all of it.
 */
final class HostCapacity {
  /** Eager tasks mostly wait for other tasks, so they must not take what those need. */
  private static final int EAGER_SLOTS = 256;

  private static final long MEBIBYTE = 1L << 20;

  private record SlotDemand(SlotQueue queue, long places, String reason) {}

  private final SlotQueue slots;
  private final SlotQueue millicores;
  private final SlotQueue mebibytes;
  private final SlotQueue gpus;
  private final SlotQueue eagerSlots = queue(EAGER_SLOTS);
  private final int cores;
  private final int gpuCount;

  HostCapacity(int slots, int cores, long memory, int gpus) {
    this.slots = queue(slots);
    this.millicores = queue(cores * 1000);
    this.mebibytes = queue(Math.toIntExact(memory / MEBIBYTE));
    this.gpus = queue(Math.max(1, gpus));
    this.cores = cores;
    this.gpuCount = gpus;
  }

  Uni<Slot> reserve(Attempt attempt, HostResources wanted, AttemptWait wait) {
    Uni<Slot> all = Uni.createFrom().item(Slot.NONE);
    for (SlotDemand share : shares(attempt, wanted)) {
      all =
          all.chain(
              held ->
                  share
                      .queue()
                      .reserve(attempt, share.places(), wait, share.reason())
                      .map(slot -> slot.and(held)));
    }
    return all;
  }

  /** Counts a task that is running already. */
  Slot occupy(Attempt attempt, HostResources wanted) {
    return shares(attempt, wanted).stream()
        .map(share -> share.queue().occupy(share.places()))
        .reduce(Slot.NONE, Slot::and);
  }

  /** An attempt counts as waiting whichever queue it is in. */
  SlotUsage usage() {
    int waiting =
        Stream.of(gpus, mebibytes, millicores, slots)
            .mapToInt(queue -> queue.usage().getWaiting())
            .sum();
    return slots.usage().toBuilder().setWaiting(waiting).build();
  }

  private List<SlotDemand> shares(Attempt attempt, HostResources wanted) {
    if (attempt.template().getMetadata().getIsEager()) {
      return List.of(slotIn(eagerSlots));
    }
    long memory = (wanted.memory() + MEBIBYTE - 1) / MEBIBYTE;
    String cpu = BigDecimal.valueOf(wanted.millicores(), 3).stripTrailingZeros().toPlainString();
    return Stream.of(
            share(gpus, gpuCount == 0 ? 0 : wanted.gpus(), "GPUs", wanted.gpus(), gpuCount),
            share(mebibytes, memory, "memory", memory + " MiB", mebibytes.usage().getTotal()),
            share(millicores, wanted.millicores(), "cores", cpu, cores),
            slotIn(slots))
        .filter(share -> share.places() > 0)
        .toList();
  }

  private static SlotDemand share(
      SlotQueue queue, long places, String what, Object asked, int total) {
    return new SlotDemand(
        queue,
        places,
        "Waiting for " + what + ": the task requests " + asked + " of the host's " + total);
  }

  private static SlotDemand slotIn(SlotQueue queue) {
    int total = queue.usage().getTotal();
    return new SlotDemand(queue, 1, "Waiting for a free slot: all " + total + " are in use");
  }

  private static SlotQueue queue(int total) {
    return new SlotQueue(total, InstantSource.system());
  }
}
