package turboprop.admin.edge.http;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Ticker;
import com.google.common.net.InetAddresses;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import turboprop.admin.base.error.ResourceExhausted;

/** Gives each caller of this replica a burst of requests, and then one at every interval. */
public final class RateLimit {
  private static final int MAX_CALLERS = 10_000;

  /** One host can use all the addresses that share these. */
  private static final int IPV6_NETWORK_BYTES = 8;

  private final String requests;
  private final long interval;
  private final long burst;
  private final Ticker ticker;

  /** When each caller will have its whole burst again, in the ticker's nanoseconds. */
  private final Cache<String, Long> restoredAt;

  /** {@code requests} completes "Too many". */
  public RateLimit(String requests, int burst, Duration interval) {
    this(requests, burst, interval, Ticker.systemTicker());
  }

  RateLimit(String requests, int burst, Duration interval, Ticker ticker) {
    this.requests = requests;
    this.interval = interval.toNanos();
    this.burst = burst * this.interval;
    this.ticker = ticker;
    this.restoredAt =
        Caffeine.newBuilder()
            .executor(Runnable::run)
            .ticker(ticker)
            .maximumSize(MAX_CALLERS)
            .expireAfterWrite(Duration.ofNanos(this.burst))
            .build();
  }

  /** Counts by the connection's address, since anyone can write {@code X-Forwarded-For}. */
  public void admit(HttpServerRequest request) {
    admit(network(request.connection().remoteAddress().hostAddress()));
  }

  /** Throws {@link ResourceExhausted} if the caller is over the limit. */
  public void admit(String caller) {
    long now = ticker.read();
    restoredAt
        .asMap()
        .compute(
            caller,
            (key, restored) -> {
              long debt = (restored == null ? 0 : Math.max(0, restored - now)) + interval;
              if (debt > burst) {
                throw new ResourceExhausted("Too many %s. Try again later".formatted(requests));
              }
              return now + debt;
            });
  }

  static String network(String address) {
    byte[] bytes = InetAddresses.forString(address.replaceFirst("%.*", "")).getAddress();
    return HexFormat.of()
        .formatHex(Arrays.copyOf(bytes, Math.min(bytes.length, IPV6_NETWORK_BYTES)));
  }
}
