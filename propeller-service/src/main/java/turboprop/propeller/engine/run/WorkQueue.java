package turboprop.propeller.engine.run;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The runs and other items that may have something to do, oldest first. Queueing them instead of
 * calling them keeps the stack flat, and lets large work be cut into slices. The queue is not
 * stored: each item works out from the state what is due, so a restart simply queues them all.
 */
public final class WorkQueue {
  public interface Item {
    /** Does a bounded amount of what is due, which may be nothing. */
    void advance(EngineContext ctx);
  }

  private final Set<Item> items = new LinkedHashSet<>();

  void add(Item item) {
    items.add(item);
  }

  boolean isEmpty() {
    return items.isEmpty();
  }

  void advance(int steps, EngineContext ctx) {
    for (int taken = 0; taken < steps && !items.isEmpty(); taken++) {
      Iterator<Item> oldest = items.iterator();
      Item item = oldest.next();
      oldest.remove();
      item.advance(ctx);
    }
  }
}
