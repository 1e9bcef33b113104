package turboprop.sandbox.client;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/** How states and times are written for people. A time that is not set is the empty string. */
final class Words {
  private Words() {}

  static String of(Enum<?> state) {
    return state.name().toLowerCase(Locale.ROOT);
  }

  /** As configuration files spell it, such as {@code 1h30m}. */
  static String of(Duration span) {
    String text =
        part(span.toHours(), "h")
            + part(span.toMinutesPart(), "m")
            + part(span.toSecondsPart(), "s")
            + part(span.toMillisPart(), "ms");
    return text.isEmpty() ? "0s" : text;
  }

  static String of(Timestamp time) {
    return isSet(time) ? Instant.ofEpochSecond(time.getSeconds()).toString() : "";
  }

  static String ago(Timestamp time, Instant now) {
    long seconds = Math.max(0, now.getEpochSecond() - time.getSeconds());
    return isSet(time) ? of(Duration.ofSeconds(seconds)) + " ago" : "";
  }

  private static boolean isSet(Timestamp time) {
    return !time.equals(Timestamp.getDefaultInstance());
  }

  private static String part(long amount, String unit) {
    return amount == 0 ? "" : amount + unit;
  }
}
