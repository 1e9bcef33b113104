package turboprop.gateway.agent;

import java.time.Duration;

/** Pauses that grow by a factor from {@code first} to {@code longest}. */
record Backoff(Duration first, double factor, Duration longest) {
  /** The pause after this many earlier ones. */
  Duration after(int pauses) {
    double nanos = first.toNanos() * Math.pow(factor, pauses);
    return nanos < longest.toNanos() ? Duration.ofNanos((long) nanos) : longest;
  }
}
