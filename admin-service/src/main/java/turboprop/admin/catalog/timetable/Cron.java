package turboprop.admin.catalog.timetable;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneRules;
import java.util.Locale;
import java.util.regex.Pattern;
import turboprop.admin.catalog.timetable.CronField.Values;
import turboprop.runtime.config.ValueParsers;

/**
 * Flyte's dialect of cron. When clocks change, a schedule whose hour is {@code *} follows elapsed
 * time. A schedule that names its hours ticks only once in a repeated hour, and ticks at the end of
 * a skipped hour.
 */
record Cron(
    Values minutes, Values hours, Values days, Values months, Values weekdays, ZoneRules zone)
    implements Recurrence {
  private static final Pattern ZONED =
      Pattern.compile("(?:CRON_)?TZ=(\\S+)\\s+(.*)", Pattern.DOTALL);
  private static final String EVERY = "@every ";
  private static final Duration ONE_MINUTE = Duration.ofMinutes(1);

  static Recurrence parse(String text) {
    var zoned = ZONED.matcher(text.strip());
    return zoned.matches()
        ? parse(zoned.group(2), zone(zoned.group(1)))
        : parse(text.strip(), ZoneOffset.UTC);
  }

  private static Recurrence parse(String text, ZoneId zone) {
    if (text.startsWith(EVERY)) {
      return Recurrence.every(ValueParsers.duration(text.substring(EVERY.length()).strip()));
    }
    String[] fields = expandAlias(text).split("\\s+");
    if (fields.length != CronField.values().length) {
      throw new IllegalArgumentException(
          "it must have five fields (minute, hour, day, month, weekday) or be an alias like @daily");
    }
    var cron =
        new Cron(
            CronField.MINUTE.parse(fields[0]),
            CronField.HOUR.parse(fields[1]),
            CronField.DAY_OF_MONTH.parse(fields[2]),
            CronField.MONTH.parse(fields[3]),
            CronField.DAY_OF_WEEK.parse(fields[4]),
            zone.getRules());
    // A leap year has every date, and every weekday in every month.
    if (LocalDate.of(2000, 1, 1).datesUntil(LocalDate.of(2001, 1, 1)).noneMatch(cron::ticksOn)) {
      throw new IllegalArgumentException("no date has that day and month");
    }
    return cron;
  }

  /** Searches one stretch of constant UTC offset at a time. */
  @Override
  public Instant after(Instant moment, Instant anchor) {
    Instant stretch = moment;
    Instant from = moment.truncatedTo(ChronoUnit.MINUTES).plus(ONE_MINUTE);
    while (true) {
      ZoneOffset offset = zone.getOffset(stretch);
      LocalDateTime match = firstMatchFrom(LocalDateTime.ofInstant(from, offset));
      Instant tick = match.toInstant(offset);
      ZoneOffsetTransition change = zone.nextTransition(stretch);
      if (change != null && !tick.isBefore(change.getInstant())) {
        if (!hours.open() && change.isGap() && match.isBefore(change.getDateTimeAfter())) {
          return change.getInstant();
        }
        stretch = change.getInstant();
        from = stretch;
      } else if (!hours.open() && !offset.equals(zone.getOffset(match))) {
        from = tick.plus(ONE_MINUTE); // The clock shows this time for the second time.
      } else {
        return tick;
      }
    }
  }

  private LocalDateTime firstMatchFrom(LocalDateTime start) {
    LocalDateTime time = start;
    while (true) {
      if (!ticksOn(time.toLocalDate())) {
        time = time.truncatedTo(ChronoUnit.DAYS).plusDays(1);
      } else if (!hours.has(time.getHour())) {
        time = time.truncatedTo(ChronoUnit.HOURS).plusHours(1);
      } else if (!minutes.has(time.getMinute())) {
        time = time.plusMinutes(1);
      } else {
        return time;
      }
    }
  }

  private boolean ticksOn(LocalDate date) {
    boolean day = days.has(date.getDayOfMonth());
    boolean weekday = weekdays.has(date.getDayOfWeek().getValue() % 7);
    boolean eitherSuffices = !days.open() && !weekdays.open();
    return months.has(date.getMonthValue()) && (eitherSuffices ? day || weekday : day && weekday);
  }

  private static String expandAlias(String text) {
    return switch (text.toLowerCase(Locale.ROOT).replaceFirst("^@", "")) {
      case "hourly", "hours" -> "0 * * * *";
      case "daily", "days", "midnight" -> "0 0 * * *";
      case "weekly", "weeks" -> "0 0 * * 0";
      case "monthly", "months" -> "0 0 1 * *";
      case "yearly", "years", "annually" -> "0 0 1 1 *";
      default -> text;
    };
  }

  private static ZoneId zone(String name) {
    try {
      return ZoneId.of(name);
    } catch (DateTimeException e) {
      throw new IllegalArgumentException("'" + name + "' is not a time zone", e);
    }
  }
}
