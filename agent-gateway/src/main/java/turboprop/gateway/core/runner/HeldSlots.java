package turboprop.gateway.core.runner;

import java.util.ArrayList;
import java.util.List;

/** The slot of one run, which it gives up while it waits for a quota. Any thread may use it. */
public final class HeldSlots implements AttemptWait {
  private final List<Slot> held = new ArrayList<>();
  private boolean closed;

  /** The user has been told of the quota, which remains the real cause. */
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

  public void vacate() {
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
    vacate();
  }
}
