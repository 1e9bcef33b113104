package turboprop.cli.output;

import com.google.protobuf.Timestamp;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Pattern;

/** Formats names, states and times for display. A time that is not set is the empty string. */
public final class DisplayText {
  /** Control characters, line separators, and the marks that reorder text. */
  private static final String UNSAFE = "\\p{Cc}\\u2028-\\u202e\\u2066-\\u2069";

  private static final Pattern GAPS = Pattern.compile("[\\s" + UNSAFE + "]+");
  private static final Pattern CONTROLS = Pattern.compile("[" + UNSAFE + "&&[^\\t]]");
  private static final Pattern BEYOND_COLOURS =
      Pattern.compile("(?!\\e\\[[0-9;:]{0,64}m)[\\p{Cc}&&[^\\t\\n\\r]]");

  private DisplayText() {}

  /** Puts untrusted text on one line, and removes characters that could control a terminal. */
  public static String plain(String text) {
    return GAPS.matcher(text).replaceAll(" ").strip();
  }

  /** Like {@link #plain}, for a line whose spacing matters. */
  public static String withoutControls(String line) {
    return CONTROLS.matcher(line).replaceAll(" ");
  }

  /** Keeps a log's colour codes, and replaces all other control characters. */
  public static String onlyColours(String text) {
    return BEYOND_COLOURS.matcher(text).replaceAll("\uFFFD");
  }

  public static String cut(String text, int characters) {
    return text.codePointCount(0, text.length()) <= characters
        ? text
        : text.substring(0, text.offsetByCodePoints(0, characters - 1)) + "…";
  }

  public static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** To two units at most, such as {@code 0.4s}, {@code 3m20s} or {@code 2d4h}. */
  public static String roughly(Duration span) {
    if (span.toSeconds() < 10) {
      long tenths = Math.max(0, span.toMillis() / 100);
      return tenths / 10 + "." + tenths % 10 + "s";
    }
    if (span.toDays() > 0) {
      return part(span.toDays(), "d") + part(span.toHoursPart(), "h");
    }
    return of(span.truncatedTo(span.toHours() > 0 ? ChronoUnit.MINUTES : ChronoUnit.SECONDS));
  }

  public static String of(WorkflowExecutionIdentifier id) {
    return plain(id.getProject() + "/" + id.getDomain() + "/" + id.getName());
  }

  public static String of(Enum<?> state) {
    return state.name().toLowerCase(Locale.ROOT);
  }

  /** As configuration files spell it, such as {@code 1h30m}. */
  public static String of(Duration span) {
    String text =
        part(span.toHours(), "h")
            + part(span.toMinutesPart(), "m")
            + part(span.toSecondsPart(), "s")
            + part(span.toMillisPart(), "ms");
    return text.isEmpty() ? "0s" : text;
  }

  public static String of(Timestamp time) {
    return isSet(time) ? Instant.ofEpochSecond(time.getSeconds()).toString() : "";
  }

  public static String ago(Timestamp time, Instant now) {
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
