package turboprop.gateway.runners.agent.deployment;

import java.time.Duration;

/** Pauses that grow by a factor from {@code first} to {@code longest}. */
public record Backoff(Duration first, double factor, Duration longest) {
  /** The pause after this many earlier ones. */
  public Duration after(int pauses) {
    double nanos = first.toNanos() * Math.pow(factor, pauses);
    return nanos < longest.toNanos() ? Duration.ofNanos((long) nanos) : longest;
  }
}
