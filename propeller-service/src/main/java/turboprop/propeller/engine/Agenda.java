package turboprop.propeller.engine;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * What may have something to do, in the order that this came up. Going through here instead of
 * calling on keeps the stack flat and lets big work be cut into slices. It is not stored: an item
 * looks at the state to see what is due, so after a restart it is enough to add them all.
 */
final class Agenda {
  interface Item {
    /** Does a bounded amount of what is due, which may be nothing. */
    void advance(Turn turn);
  }

  private final Set<Item> items = new LinkedHashSet<>();

  void add(Item item) {
    items.add(item);
  }

  boolean isEmpty() {
    return items.isEmpty();
  }

  void clear() {
    items.clear();
  }

  void advance(int steps, Turn turn) {
    for (int taken = 0; taken < steps && !items.isEmpty(); taken++) {
      Iterator<Item> oldest = items.iterator();
      Item item = oldest.next();
      oldest.remove();
      item.advance(turn);
    }
  }
}
