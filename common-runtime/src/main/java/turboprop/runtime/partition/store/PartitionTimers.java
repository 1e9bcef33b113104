package turboprop.runtime.partition.store;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;

/** A partition's stored timers, in the order in which they fall due. */
public final class PartitionTimers {
  private static final Instant LATEST = Instant.parse("9999-12-31T00:00:00Z");

  public record Timer(String entity, String name, long dueMillis) {}

  private final Map<String, Map<String, Timer>> byEntity = new HashMap<>();
  private final NavigableSet<Timer> byDueTime =
      new TreeSet<>(
          Comparator.comparingLong(Timer::dueMillis)
              .thenComparing(Timer::entity)
              .thenComparing(Timer::name));

  /** Rounds up, so that a timer never fires early. */
  public static long millis(Instant dueAt) {
    if (dueAt.isBefore(Instant.EPOCH)) {
      return 0;
    }
    return (dueAt.isAfter(LATEST) ? LATEST : dueAt.plusNanos(999_999)).toEpochMilli();
  }

  public void set(Timer timer) {
    cancel(timer.entity(), timer.name());
    byEntity.computeIfAbsent(timer.entity(), entity -> new HashMap<>(2)).put(timer.name(), timer);
    byDueTime.add(timer);
  }

  public boolean has(String entity, String name) {
    return byEntity.getOrDefault(entity, Map.of()).containsKey(name);
  }

  public void cancel(String entity, String name) {
    Map<String, Timer> timers = byEntity.get(entity);
    Timer cancelled = timers == null ? null : timers.remove(name);
    if (timers != null && cancelled != null) {
      byDueTime.remove(cancelled);
      if (timers.isEmpty()) {
        byEntity.remove(entity);
      }
    }
  }

  public void cancelAll(String entity) {
    Map<String, Timer> timers = byEntity.remove(entity);
    if (timers != null) {
      timers.values().forEach(byDueTime::remove);
    }
  }

  /** The entity's timers stay set, but none is due. */
  public void suspend(String entity) {
    byEntity.getOrDefault(entity, Map.of()).values().forEach(byDueTime::remove);
  }

  public void resume(String entity) {
    byDueTime.addAll(byEntity.getOrDefault(entity, Map.of()).values());
  }

  /** Does not remove the timers. The commit that handles them does. */
  public List<Timer> due(long nowMillis, int limit) {
    return byDueTime.stream()
        .takeWhile(timer -> timer.dueMillis() <= nowMillis)
        .limit(limit)
        .toList();
  }

  public long nextDueMillis() {
    return byDueTime.isEmpty() ? Long.MAX_VALUE : byDueTime.first().dueMillis();
  }
}
