package turboprop.runtime.config;

import java.math.BigDecimal;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parsers of settings' values. Each throws {@link IllegalArgumentException} with the cause. */
public final class ValueParsers {
  private static final String NUMBER = "(\\d+(?:\\.\\d*)?|\\.\\d+)";
  private static final Pattern DURATION_PART = Pattern.compile(NUMBER + "(ns|[uµμ]s|ms|s|m|h|d)");
  private static final Pattern SIZE =
      Pattern.compile(NUMBER + " ?(?:([kmgt])(i)?)?b?", Pattern.CASE_INSENSITIVE);

  private ValueParsers() {}

  public static int integer(String text, int min, int max) {
    BigDecimal value = number(text, "a whole number");
    if (value.stripTrailingZeros().scale() > 0) {
      throw wrong("a whole number", text);
    }
    if (value.compareTo(BigDecimal.valueOf(min)) < 0) {
      throw wrong("at least " + min, text);
    }
    if (value.compareTo(BigDecimal.valueOf(max)) > 0) {
      throw wrong("at most " + max, text);
    }
    return value.intValue();
  }

  public static double decimal(String text) {
    return number(text, "a number").doubleValue();
  }

  public static boolean bool(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on", "1" -> true;
      case "false", "no", "off", "0" -> false;
      default -> throw wrong("true or false", text);
    };
  }

  /** Go's form, such as {@code 1h30m} or {@code 0.5s}, and days. Never negative. */
  public static Duration duration(String text) {
    String parts = text.strip();
    if (parts.equals("0")) {
      return Duration.ZERO;
    }
    BigDecimal nanos = BigDecimal.ZERO;
    Matcher part = DURATION_PART.matcher(parts);
    int position = 0;
    do {
      if (!part.region(position, parts.length()).lookingAt()) {
        throw wrong("a duration such as 500ms, 30s or 1h30m", text);
      }
      BigDecimal unit = BigDecimal.valueOf(unit(part.group(2)).toNanos());
      nanos = nanos.add(new BigDecimal(part.group(1)).multiply(unit));
      position = part.end();
    } while (position < parts.length());
    return Duration.ofNanos(whole(nanos, "under 292 years", text));
  }

  /** In bytes. {@code 10MB} and {@code 10M} are decimal, {@code 10MiB} and {@code 10Mi} binary. */
  public static long bytes(String text) {
    Matcher size = SIZE.matcher(text.strip());
    if (!size.matches()) {
      throw wrong("a size such as 4096, 10MB or 1Gi", text);
    }
    int power =
        size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2).toLowerCase(Locale.ROOT)) + 1;
    BigDecimal unit = BigDecimal.valueOf(size.group(3) == null ? 1000 : 1024).pow(power);
    return whole(new BigDecimal(size.group(1)).multiply(unit), "under 8 EiB", text);
  }

  /** A folder of the blob store, without a slash at either end. Empty for the store itself. */
  public static String storeFolder(String text) {
    String folder = text.strip().replaceAll("^/+|/+$", "");
    if (!folder.matches("[\\w./=+@-]{0,100}")
        || ("/" + folder + "/").matches(".*/\\.{1,2}/.*|.+//.*")) {
      throw wrong("a path in the bucket, of up to 100 letters, digits and _./=+@-", text);
    }
    return folder;
  }

  /** A parser for text that matches a regular expression. {@code wanted} follows "must be". */
  public static Function<String, String> matching(String pattern, String wanted) {
    return text -> {
      if (!text.matches(pattern)) {
        throw wrong(wanted, text);
      }
      return text;
    };
  }

  /** A parser for one of these words, in any letter case. {@code advice} ends its error message. */
  public static Function<String, String> oneOf(List<String> words, String advice) {
    return text -> {
      String word = text.toLowerCase(Locale.ROOT);
      if (!words.contains(word)) {
        throw new IllegalArgumentException(
            "must be %s, got '%s'%s".formatted(String.join(" or ", words), text, advice));
      }
      return word;
    };
  }

  /** An http or https URL without a user. The error omits the text, which may hold a password. */
  public static URI httpUrl(String text, Predicate<URI> condition, String wanted) {
    try {
      URI url = new URI(text);
      if (text.matches("https?://.+")
          && url.getHost() != null
          && url.getPort() <= 65_535
          && url.getUserInfo() == null
          && condition.test(url)) {
        return url;
      }
      throw new IllegalArgumentException("must be " + wanted);
    } catch (URISyntaxException e) {
      throw new IllegalArgumentException("must be " + wanted, e);
    }
  }

  private static Duration unit(String name) {
    return switch (name) {
      case "ns" -> Duration.ofNanos(1);
      case "ms" -> Duration.ofMillis(1);
      case "s" -> Duration.ofSeconds(1);
      case "m" -> Duration.ofMinutes(1);
      case "h" -> Duration.ofHours(1);
      case "d" -> Duration.ofDays(1);
      default -> Duration.ofNanos(1000);
    };
  }

  private static BigDecimal number(String text, String wanted) {
    try {
      return new BigDecimal(text.strip().replace("_", ""));
    } catch (NumberFormatException e) {
      throw wrong(wanted, text);
    }
  }

  private static long whole(BigDecimal value, String bound, String text) {
    if (value.compareTo(BigDecimal.valueOf(Long.MAX_VALUE)) > 0) {
      throw wrong(bound, text);
    }
    return value.longValue();
  }

  private static IllegalArgumentException wrong(String wanted, String text) {
    return new IllegalArgumentException("must be " + wanted + ", got '" + text + "'");
  }
}
