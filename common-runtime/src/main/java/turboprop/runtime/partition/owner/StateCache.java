package turboprop.runtime.partition.owner;

import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.EntityActivity;

/**
 * The committed states in memory: those of all busy entities, and the most recently used idle ones.
 * A state can be very large, so the garbage collector may also drop idle ones.
 */
final class StateCache<S> {
  /** A state, and the activity that is stored for it. */
  record CachedState<S>(int partition, S state, EntityActivity activity) {}

  private final int capacity;
  private final Map<String, CachedState<S>> busy = new HashMap<>();
  private final Map<String, SoftReference<CachedState<S>>> idle = new LinkedHashMap<>();

  StateCache(int capacity) {
    this.capacity = capacity;
  }

  /** Removes a state while it is being decided. It is checked in again only after its commit. */
  @Nullable CachedState<S> checkOut(String entity) {
    CachedState<S> cached = busy.remove(entity);
    SoftReference<CachedState<S>> kept = idle.remove(entity);
    return kept == null ? cached : kept.get();
  }

  void checkIn(String entity, CachedState<S> cached) {
    if (cached.activity() == EntityActivity.BUSY) {
      busy.put(entity, cached);
    } else {
      idle.put(entity, new SoftReference<>(cached));
    }
    if (idle.size() > capacity) {
      String oldest = idle.keySet().iterator().next();
      idle.remove(oldest);
    }
  }

  void forget(String entity) {
    busy.remove(entity);
    idle.remove(entity);
  }

  void forgetPartition(int partition) {
    busy.values().removeIf(cached -> cached.partition() == partition);
    idle.values()
        .removeIf(
            kept -> {
              CachedState<S> cached = kept.get();
              return cached == null || cached.partition() == partition;
            });
  }
}
