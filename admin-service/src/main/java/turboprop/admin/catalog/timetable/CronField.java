package turboprop.admin.catalog.timetable;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

enum CronField {
  MINUTE(0, 59, ""),
  HOUR(0, 23, ""),
  DAY_OF_MONTH(1, 31, ""),
  MONTH(1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
  DAY_OF_WEEK(0, 6, "sun mon tue wed thu fri sat");

  /** The values that a field admits, as bits. It is {@code open} if written as a wildcard. */
  record Values(long bits, boolean open) {
    boolean has(int value) {
      return (bits >> value & 1) == 1;
    }
  }

  private static final Pattern RANGE =
      Pattern.compile("(?:[*?]|(\\w{1,3})(?:-(\\w{1,3}))?)(?:/(\\d{1,4}))?");
  private static final int SUNDAY_AS_LAST = 7;

  private final int min;
  private final int max;
  private final String names;

  CronField(int min, int max, String names) {
    this.min = min;
    this.max = max;
    this.names = names;
  }

  Values parse(String text) {
    long bits = 0;
    boolean open = false;
    for (String part : text.split(",", -1)) {
      var range = RANGE.matcher(part);
      if (!range.matches()) {
        throw wrong(part, "is not a value, a range or *, with an optional /step");
      }
      boolean wildcard = range.group(1) == null;
      int step = range.group(3) == null ? 1 : Integer.parseInt(range.group(3));
      int first = wildcard ? min : value(range.group(1));
      int implied = wildcard || range.group(3) != null ? max : first;
      int last = range.group(2) == null ? implied : value(range.group(2));
      if (step == 0 || last < first) {
        throw wrong(part, "must run upwards, in steps above 0");
      }
      for (int value = first; value <= last; value += step) {
        bits |= 1L << (this == DAY_OF_WEEK ? value % SUNDAY_AS_LAST : value);
      }
      open |= wildcard && step == 1;
    }
    return new Values(bits, open);
  }

  private int value(String text) {
    int named = List.of(names.split(" ")).indexOf(text.toLowerCase(Locale.ROOT));
    if (named >= 0) {
      return min + named;
    }
    int highest = this == DAY_OF_WEEK ? SUNDAY_AS_LAST : max;
    int number = text.matches("\\d+") ? Integer.parseInt(text) : -1;
    if (number < min || number > highest) {
      throw wrong(text, "must be from %d to %d".formatted(min, highest));
    }
    return number;
  }

  private IllegalArgumentException wrong(String text, String reason) {
    String field = name().toLowerCase(Locale.ROOT).replace('_', ' ');
    return new IllegalArgumentException("the %s '%s' %s".formatted(field, text, reason));
  }
}
