package turboprop.gateway.runners.agent;

import java.time.Duration;
import java.util.Optional;
import turboprop.gateway.runners.agent.deployment.Backoff;
import turboprop.gateway.runners.agent.deployment.PluginSettings;

/** When to ask about one job again, and when to give up on it. */
final class PollSchedule {
  /** A job's end is noticed at most half its age late. */
  private static final double POLL_GROWTH = 1.5;

  private static final Duration FIRST_POLL_PAUSE = Duration.ofMillis(50);
  private static final Duration FIRST_RETRY_PAUSE = Duration.ofMillis(500);

  private final Duration longestPause;
  private final int maxErrors;
  private final Duration outageLimit;
  private int answers;
  private int errors;
  private int silences;
  private int failedDeletes;
  private long silentSinceNanos;

  PollSchedule(PluginSettings plugin, Duration outageLimit) {
    this.longestPause = plugin.longestPollInterval();
    this.maxErrors = plugin.maxPollFailures();
    this.outageLimit = outageLimit;
  }

  Duration afterAnswer() {
    errors = 0;
    silences = 0;
    return new Backoff(FIRST_POLL_PAUSE, POLL_GROWTH, longestPause).after(answers++);
  }

  /** Empty once the agent has refused too many times in a row. */
  Optional<Duration> afterError() {
    silences = 0;
    return errors < maxErrors ? Optional.of(retryPause(errors++)) : Optional.empty();
  }

  /** Empty once the agent has been away for too long. */
  Optional<Duration> afterSilence(long nowNanos) {
    if (silences == 0) {
      silentSinceNanos = nowNanos;
    }
    boolean tooLong = nowNanos - silentSinceNanos > outageLimit.toNanos();
    return tooLong ? Optional.empty() : Optional.of(retryPause(silences++));
  }

  Duration afterFailedDelete() {
    return retryPause(failedDeletes++);
  }

  private Duration retryPause(int earlier) {
    return new Backoff(FIRST_RETRY_PAUSE, 2, longestPause).after(earlier);
  }
}
