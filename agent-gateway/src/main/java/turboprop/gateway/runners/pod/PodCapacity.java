package turboprop.gateway.runners.pod;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.InstantSource;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.runner.SlotQueue;
import turboprop.gateway.core.task.Attempt;
import turboprop.v1.SlotUsage;

/**
 * Limits how many pods there are, and how fast they are created. Both go earliest deadline first.
 */
final class PodCapacity {
  /** Eager tasks mostly wait for other tasks, so they must not take those tasks' slots. */
  private final SlotQueue eagerSlots;

  private final SlotQueue slots;

  /** The rate limit: {@code burst} permits, each held for {@code burst / rate} seconds. */
  private final SlotQueue permits;

  private final Duration permitTime;
  private final PodTimers delays;

  PodCapacity(int total, int rate, int burst, PodTimers delays, InstantSource clock) {
    this.slots = new SlotQueue(total, clock);
    this.eagerSlots = new SlotQueue(total, clock);
    this.permits = new SlotQueue(burst, clock);
    this.permitTime = Duration.ofSeconds(burst).dividedBy(rate);
    this.delays = delays;
  }

  /** A slot, and with it the permission to create one pod now. */
  Uni<Slot> reserve(Attempt attempt, AttemptWait wait) {
    AttemptWait paced =
        new AttemptWait() {
          @Override
          public void because(String reason) {
            wait.because(reason);
          }

          @Override
          public void hold(Slot permit) {
            delays.after(permitTime, permit::release);
          }
        };
    return slotsFor(attempt)
        .reserve(
            attempt,
            wait,
            "Waiting for a free slot: all %d are in use".formatted(usage().getTotal()))
        .call(() -> permits.reserve(attempt, paced, "Waiting for its turn to create a pod"));
  }

  Slot occupy(Attempt attempt) {
    return slotsFor(attempt).occupy();
  }

  SlotUsage usage() {
    return slots.usage();
  }

  private SlotQueue slotsFor(Attempt attempt) {
    return attempt.template().getMetadata().getIsEager() ? eagerSlots : slots;
  }
}
