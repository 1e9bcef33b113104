package turboprop.admin.history.cache;

import java.time.Duration;
import java.util.Optional;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** The task cache's settings. Without a {@code maxAge}, entries never expire. */
public record CacheSettings(Optional<Duration> maxAge) {
  public static CacheSettings read(Configuration configuration) {
    Section section = configuration.section("catalog-cache");
    Duration maxAge = section.duration("max-cache-age", Duration.ZERO);
    return new CacheSettings(maxAge.isZero() ? Optional.empty() : Optional.of(maxAge));
  }
}
