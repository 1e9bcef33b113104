package turboprop.gateway.runners.agent.deployment;

import java.time.Duration;

/** A rate limit whose tokens can be reserved ahead of time. Any thread may use it. */
public final class TokenBucket {
  /** An infinite rate is no limit. */
  public record Rate(double perSecond, int burst) {}

  private final Rate rate;
  private double tokens;
  private long lastNanos;

  public TokenBucket(Rate rate, long nowNanos) {
    this.rate = rate;
    this.tokens = rate.burst();
    this.lastNanos = nowNanos;
  }

  /** Takes the next turn, and says how long it is until then. */
  public synchronized Duration book(long nowNanos) {
    if (Double.isInfinite(rate.perSecond())) {
      return Duration.ZERO;
    }
    double earned = (nowNanos - lastNanos) / 1e9 * rate.perSecond();
    lastNanos = nowNanos;
    tokens = Math.min(rate.burst(), tokens + earned) - 1;
    return tokens >= 0
        ? Duration.ZERO
        : Duration.ofNanos((long) (-tokens / rate.perSecond() * 1e9));
  }
}
