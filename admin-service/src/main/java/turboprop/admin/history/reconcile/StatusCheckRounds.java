package turboprop.admin.history.reconcile;

import java.time.Duration;
import java.time.Instant;
import java.util.List;

/**
 * Decides which executions are checked next: each once in a round, and only so many at a time, so
 * that the cost does not grow with their number. Safe for any thread.
 */
final class StatusCheckRounds {
  private record Pace(int atOnce, Duration shortestRound) {}

  private static final Pace USUAL = new Pace(20, Duration.ofSeconds(20));
  private static final Pace AFTER_LOSS = new Pace(500, Duration.ofSeconds(5));
  private static final Duration TIME_AFTER_LOSS = Duration.ofMinutes(5);

  private List<Long> left = List.of();
  private Instant begunAt = Instant.EPOCH;
  private Instant lossAt = Instant.EPOCH;

  synchronized void noteLoss(Instant now) {
    lossAt = now;
  }

  synchronized boolean isNextDue(Instant now) {
    return left.isEmpty() && !now.isBefore(begunAt.plus(pace(now).shortestRound()));
  }

  synchronized void begin(List<Long> executions, Instant now) {
    left = executions;
    begunAt = now;
  }

  synchronized List<Long> take(Instant now) {
    int count = Math.min(pace(now).atOnce(), left.size());
    List<Long> taken = left.subList(0, count);
    left = left.subList(count, left.size());
    return taken;
  }

  private Pace pace(Instant now) {
    return now.isBefore(lossAt.plus(TIME_AFTER_LOSS)) ? AFTER_LOSS : USUAL;
  }
}
