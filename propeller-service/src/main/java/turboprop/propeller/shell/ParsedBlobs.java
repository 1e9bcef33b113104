package turboprop.propeller.shell;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.Optional;
import java.util.function.Function;
import turboprop.v1.BlobRef;

/**
 * The parsed form of recently used blobs, up to a budget for their stored size. The last few that
 * are over the budget on their own are kept too while memory allows, since thousands of nodes may
 * each pick a part out of one.
 */
final class ParsedBlobs<V> {
  private static final int ENTRY_OVERHEAD = 1024;
  private static final int OVERSIZED_KEPT = 2;

  private final long budget;
  private final Cache<BlobRef, V> usual;
  private final Cache<BlobRef, V> oversized;

  ParsedBlobs(long budget) {
    this.budget = budget;
    usual =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumWeight(budget)
            .<BlobRef, V>weigher((blob, value) -> weight(blob))
            .build();
    oversized =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(OVERSIZED_KEPT)
            .softValues()
            .build();
  }

  Optional<V> peek(BlobRef blob) {
    return Optional.ofNullable(cacheFor(blob).getIfPresent(blob));
  }

  /** Callers that want the same blob at once wait for one parse. */
  V get(BlobRef blob, Function<BlobRef, V> parse) {
    return cacheFor(blob).get(blob, parse);
  }

  private Cache<BlobRef, V> cacheFor(BlobRef blob) {
    return weight(blob) > budget ? oversized : usual;
  }

  private static int weight(BlobRef blob) {
    return (int) Math.min(Integer.MAX_VALUE, ENTRY_OVERHEAD + blob.getSize());
  }
}
