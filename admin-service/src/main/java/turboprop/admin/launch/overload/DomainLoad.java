package turboprop.admin.launch.overload;

import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * What one replica knows of the load in one domain of one project. Counting rows is costly, so it
 * adds its own launches to the last count, and asks for a new count only near a limit or after a
 * while. Times are in nanoseconds from any origin.
 */
final class DomainLoad {
  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  /** Other replicas' launches go unseen for this long. */
  private static final long COUNT_LASTS = 10 * SECOND;

  /** A count that is over a limit answers all launches for this long, so refusals are cheap. */
  private static final long REFUSAL_LASTS = SECOND;

  record Count(long queued, long unfinished) {}

  private final OverloadSettings settings;
  private double tokens;
  private long refilledAt;
  private Count count = new Count(0, 0);
  private long countedAt;
  private long launchedSince;

  DomainLoad(OverloadSettings settings, long now) {
    this.settings = settings;
    tokens = settings.launchBurst();
    refilledAt = now;
    countedAt = now - COUNT_LASTS;
  }

  synchronized boolean needsCount(long now) {
    long age = now - countedAt;
    if (reached(0).isPresent()) {
      return age >= REFUSAL_LASTS;
    }
    return age >= COUNT_LASTS || reached(launchedSince).isPresent();
  }

  synchronized void counted(Count fresh, long now) {
    count = fresh;
    countedAt = now;
    launchedSince = 0;
  }

  /** Counts one launch, or returns the limit that refuses it. */
  synchronized Optional<OverloadLimit> take(long now) {
    Optional<OverloadLimit> backlog = reached(0);
    if (backlog.isPresent()) {
      return backlog;
    }
    if (now > refilledAt) {
      double earned = (double) (now - refilledAt) / SECOND * settings.launchRate();
      tokens = Math.min(settings.launchBurst(), tokens + earned);
      refilledAt = now;
    }
    if (tokens < 1) {
      return Optional.of(OverloadLimit.RATE);
    }
    tokens--;
    launchedSince++;
    return Optional.empty();
  }

  private Optional<OverloadLimit> reached(long more) {
    if (count.queued() + more >= settings.maxQueued()) {
      return Optional.of(OverloadLimit.QUEUED);
    }
    return count.unfinished() + more >= settings.maxUnfinished()
        ? Optional.of(OverloadLimit.UNFINISHED)
        : Optional.empty();
  }
}
