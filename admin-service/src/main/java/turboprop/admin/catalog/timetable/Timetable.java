package turboprop.admin.catalog.timetable;

import flyteidl.admin.FixedRate;
import flyteidl.admin.Schedule;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;

/** A schedule's ticks. A tick is a nominal time, and its execution is due an offset later. */
public final class Timetable {
  private static final int MAX_CRON_LENGTH = 1024;
  private static final Duration MAX_OFFSET = Duration.ofDays(366);

  private final Recurrence recurrence;
  private final Duration offset;

  private Timetable(Recurrence recurrence, Duration offset) {
    this.recurrence = recurrence;
    this.offset = offset;
  }

  /** Empty if the message holds no schedule. Throws IllegalArgumentException for a wrong one. */
  public static Optional<Timetable> of(Schedule schedule) {
    return switch (schedule.getScheduleExpressionCase()) {
      case CRON_SCHEDULE ->
          Optional.of(
              new Timetable(
                  cron(schedule.getCronSchedule().getSchedule()),
                  offset(schedule.getCronSchedule().getOffset())));
      case RATE ->
          Optional.of(new Timetable(Recurrence.every(period(schedule.getRate())), Duration.ZERO));
      case CRON_EXPRESSION ->
          throw new IllegalArgumentException("cron_expression is obsolete, use cron_schedule");
      case SCHEDULEEXPRESSION_NOT_SET -> Optional.empty();
    };
  }

  /** The first tick to fall due after an activation. */
  public Instant first(Instant activation) {
    return recurrence.after(activation.minus(offset), activation);
  }

  public Instant after(Instant tick) {
    return recurrence.after(tick, tick);
  }

  public Instant dueAt(Instant tick) {
    return tick.plus(offset);
  }

  /**
   * Where to resume so that at most {@code limit} ticks are overdue: {@code pending} itself, or a
   * later tick. It looks back from now in widening spans, so a long outage costs no more than a
   * short one.
   */
  public Instant resumeFrom(Instant pending, Instant now, int limit) {
    Instant latest = now.minus(offset);
    for (Duration span = Duration.ofSeconds(limit); ; span = span.multipliedBy(2)) {
      boolean reachesPending = latest.minus(span).isBefore(pending);
      Instant tick = reachesPending ? pending : recurrence.after(latest.minus(span), pending);
      Deque<Instant> overdue = new ArrayDeque<>();
      for (; !tick.isAfter(latest); tick = after(tick)) {
        overdue.addLast(tick);
        if (overdue.size() > limit) {
          overdue.removeFirst();
        }
      }
      if (reachesPending || overdue.size() == limit) {
        return overdue.isEmpty() ? pending : overdue.getFirst();
      }
    }
  }

  private static Recurrence cron(String text) {
    if (text.length() > MAX_CRON_LENGTH) {
      throw new IllegalArgumentException("it may have at most " + MAX_CRON_LENGTH + " characters");
    }
    return Cron.parse(text);
  }

  private static Duration period(FixedRate rate) {
    long count = Integer.toUnsignedLong(rate.getValue());
    return switch (rate.getUnit()) {
      case MINUTE -> Duration.ofMinutes(count);
      case HOUR -> Duration.ofHours(count);
      case DAY -> Duration.ofDays(count);
      case UNRECOGNIZED -> throw new IllegalArgumentException("the rate's unit is unknown");
    };
  }

  private static Duration offset(String text) {
    String wanted =
        "the offset must be like PT30M or P1D, from zero to 366 days, got '" + text + "'";
    try {
      Duration offset = text.isEmpty() ? Duration.ZERO : Duration.parse(text);
      if (offset.isNegative() || offset.compareTo(MAX_OFFSET) > 0) {
        throw new IllegalArgumentException(wanted);
      }
      return offset;
    } catch (DateTimeParseException e) {
      throw new IllegalArgumentException(wanted, e);
    }
  }
}
