package turboprop.runtime.partition;

import java.lang.ref.SoftReference;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.Standing;

/**
 * The committed states in memory: every busy entity, and the others that were used last. States
 * differ in size without bound, so the collector may take the idle ones too.
 */
final class States<S> {
  /** A state, and the standing that is stored for it. */
  record Resident<S>(int partition, S state, Standing standing) {}

  private final int capacity;
  private final Map<String, Resident<S>> busy = new HashMap<>();
  private final Map<String, SoftReference<Resident<S>>> idle = new LinkedHashMap<>();

  States(int capacity) {
    this.capacity = capacity;
  }

  /** A state that is being decided is out of the cache, and returns only if its commit is taken. */
  @Nullable Resident<S> checkOut(String entity) {
    Resident<S> resident = busy.remove(entity);
    SoftReference<Resident<S>> kept = idle.remove(entity);
    return kept == null ? resident : kept.get();
  }

  void checkIn(String entity, Resident<S> resident) {
    if (resident.standing() == Standing.BUSY) {
      busy.put(entity, resident);
    } else {
      idle.put(entity, new SoftReference<>(resident));
    }
    if (idle.size() > capacity) {
      Iterator<String> oldestFirst = idle.keySet().iterator();
      oldestFirst.next();
      oldestFirst.remove();
    }
  }

  void forget(String entity) {
    busy.remove(entity);
    idle.remove(entity);
  }

  void forgetPartition(int partition) {
    busy.values().removeIf(resident -> resident.partition() == partition);
    idle.values()
        .removeIf(
            kept -> {
              Resident<S> resident = kept.get();
              return resident == null || resident.partition() == partition;
            });
  }
}
