package turboprop.admin.catalog.timetable;

import java.time.Duration;
import java.time.Instant;

/** An endless series of ticks, each on a whole second. */
interface Recurrence {
  /** The first tick after a moment. A fixed rate counts from the anchor: a tick or activation. */
  Instant after(Instant moment, Instant anchor);

  static Recurrence every(Duration period) {
    if (period.toSeconds() < 1 || period.toNanosPart() != 0 || period.toDays() > 36_500) {
      throw new IllegalArgumentException("the period must be whole seconds, from 1s to 100 years");
    }
    long seconds = period.toSeconds();
    return (moment, anchor) -> {
      long elapsed = moment.getEpochSecond() - anchor.getEpochSecond();
      return Instant.ofEpochSecond(
          anchor.getEpochSecond() + (Math.floorDiv(elapsed, seconds) + 1) * seconds);
    };
  }
}
