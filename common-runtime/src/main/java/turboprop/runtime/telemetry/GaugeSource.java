package turboprop.runtime.telemetry;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import org.jboss.logging.Logger;

/**
 * A value that gauges share and that takes I/O to learn. It is fetched when metrics are scraped, on
 * the scrape's worker thread, so it is never stale and costs nothing between scrapes.
 */
public final class GaugeSource<T> {
  /** Short, since a scrape waits for each source in turn. */
  public static final Duration TIMEOUT = Duration.ofMillis(1500);

  private static final Logger LOG = Logger.getLogger(GaugeSource.class);
  private static final Duration REUSED_FOR = Duration.ofMillis(500);

  private final Supplier<Uni<T>> source;
  private Optional<T> value = Optional.empty();
  private long expiry = System.nanoTime();

  public GaugeSource(Supplier<Uni<T>> source) {
    this.source = source;
  }

  /** A gauge's value, which is NaN while the source does not answer. */
  public Supplier<Number> as(ToDoubleFunction<T> part) {
    return () -> current().map(part::applyAsDouble).orElse(Double.NaN);
  }

  private synchronized Optional<T> current() {
    if (System.nanoTime() - expiry >= 0) {
      try {
        value = Optional.of(source.get().await().atMost(TIMEOUT));
      } catch (RuntimeException e) {
        LOG.debug("Cannot take a reading for a gauge", e);
        value = Optional.empty();
      }
      expiry = System.nanoTime() + REUSED_FOR.toNanos();
    }
    return value;
  }
}
