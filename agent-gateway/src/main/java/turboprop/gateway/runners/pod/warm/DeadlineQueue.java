package turboprop.gateway.runners.pod.warm;

import static java.util.Objects.requireNonNull;

import io.smallrye.mutiny.subscription.Cancellable;
import java.time.InstantSource;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.HeldSlots;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.runner.SlotQueue;
import turboprop.gateway.core.task.Attempt;

/**
 * Attempts in the order in which they would get slots. It is a {@link SlotQueue} of one slot, which
 * is passed on for each entry that is taken. One thread uses it.
 */
final class DeadlineQueue<T> {
  private final SlotQueue order;
  private final Map<T, Cancellable> entries = new LinkedHashMap<>();
  private Slot turn;
  private @Nullable T served;

  DeadlineQueue(InstantSource clock) {
    order = new SlotQueue(1, clock);
    turn = order.occupy();
  }

  void add(Attempt attempt, T entry) {
    Consumer<Slot> onTurn =
        slot -> {
          turn = slot;
          served = entry;
        };
    entries.put(entry, order.reserve(attempt, new HeldSlots(), "").subscribe().with(onTurn));
  }

  void remove(T entry) {
    Optional.ofNullable(entries.remove(entry)).ifPresent(Cancellable::cancel);
  }

  /** Takes the entry with the earliest deadline. The queue must not be empty. */
  T take() {
    turn.release();
    T first = requireNonNull(served);
    entries.remove(first);
    return first;
  }

  int size() {
    return entries.size();
  }

  List<T> all() {
    return List.copyOf(entries.keySet());
  }
}
