package turboprop.gateway.core.runner;

import java.util.ArrayList;
import java.util.List;

/** The slots that one attempt holds. Once closed, it releases any slot that arrives late. */
public final class HeldSlots implements AttemptWait {
  private final List<Slot> held = new ArrayList<>();
  private boolean closed;

  /** Ignores the reason, which leaves the one that the user was last given. */
  @Override
  public void because(String reason) {}

  @Override
  public void hold(Slot slot) {
    synchronized (this) {
      if (!closed) {
        held.add(slot);
        return;
      }
    }
    slot.release();
  }

  public synchronized boolean isEmpty() {
    return held.isEmpty();
  }

  public void releaseAll() {
    List<Slot> slots;
    synchronized (this) {
      slots = List.copyOf(held);
      held.clear();
    }
    slots.forEach(Slot::release);
  }

  public void close() {
    synchronized (this) {
      closed = true;
    }
    releaseAll();
  }
}
