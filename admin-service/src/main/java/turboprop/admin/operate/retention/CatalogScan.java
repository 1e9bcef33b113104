package turboprop.admin.operate.retention;

import flyteidl.core.ResourceType;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import turboprop.admin.catalog.registry.VersionStore;

/**
 * Searches one kind of registered entity for pointers. A version is never changed or deleted, so a
 * process reads each once. For one thread only.
 */
final class CatalogScan {
  private static final int PAGE = 50;

  /** Keys are given out before the commit, so a lower one can appear until a row is this old. */
  private static final Duration SETTLING_TIME = Duration.ofHours(1);

  private final VersionStore versions;
  private final ResourceType type;
  private final NavigableMap<Long, Instant> seenSinceSettled = new TreeMap<>();
  private long settled;

  private CatalogScan(VersionStore versions, ResourceType type) {
    this.versions = versions;
    this.type = type;
  }

  static List<CatalogScan> ofEveryKind(VersionStore versions) {
    return Stream.of(ResourceType.LAUNCH_PLAN, ResourceType.WORKFLOW, ResourceType.TASK)
        .map(type -> new CatalogScan(versions, type))
        .toList();
  }

  /** {@code keep} must store the pointers before it returns. */
  void advance(PointerTracer tracer, Consumer<Set<DataPointer>> keep) {
    Instant old = Instant.now().minus(SETTLING_TIME);
    for (var page = after(settled); !page.isEmpty(); page = after(page.get(page.size() - 1))) {
      List<Long> keys = page.stream().filter(key -> !seenSinceSettled.containsKey(key)).toList();
      List<VersionStore.VersionBytes> unseen = BlockingSql.await(versions.contents(type, keys));
      Set<DataPointer> found = new HashSet<>();
      Set<String> opened = new HashSet<>();
      unseen.forEach(version -> tracer.trace(version.bytes(), opened, found::add));
      keep.accept(found);
      unseen.forEach(version -> seenSinceSettled.put(version.key(), version.createdAt()));
      for (long key : page) {
        if (seenSinceSettled.getOrDefault(key, old).isBefore(old)) {
          settled = key;
        }
      }
      seenSinceSettled.headMap(settled, true).clear();
    }
  }

  private List<Long> after(long key) {
    return BlockingSql.await(versions.keysAfter(type, key, PAGE));
  }
}
