package turboprop.runtime.config;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Locale;

/**
 * Flyte converts a value of the wrong type where it can, so its files hold such values. Each method
 * rewrites those as {@link ValueParsers} wants them, and leaves any other text as it is.
 */
final class WeakValues {
  private WeakValues() {}

  static String integer(String text) {
    String word = text.strip().toLowerCase(Locale.ROOT);
    if (word.equals("true") || word.equals("false")) {
      return word.equals("true") ? "1" : "0";
    }
    if (word.matches("0x[0-9a-f]{1,16}")) {
      return new BigInteger(word.substring(2), 16).toString();
    }
    return word.matches("-?\\d+\\.\\d+") ? word.substring(0, word.indexOf('.')) : text;
  }

  static String bool(String text) {
    String word = text.strip().toLowerCase(Locale.ROOT);
    if (word.matches("-?\\d{1,19}(\\.\\d{1,19})?")) {
      return String.valueOf(new BigDecimal(word).signum() != 0);
    }
    return word.matches("[ty]") ? "true" : word.matches("[fn]") ? "false" : text;
  }

  /**
   * A bare number is nanoseconds. One under a millisecond stays, and so is refused, because whoever
   * writes {@code 30} means something else.
   */
  static String duration(String text) {
    return text.strip().matches("[1-9]\\d{6,18}") ? text.strip() + "ns" : text;
  }
}
