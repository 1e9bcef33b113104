package turboprop.sandbox.check;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.runtime.config.ConfigReview;
import turboprop.runtime.config.ConfigReview.ReviewedKey;
import turboprop.runtime.config.ValueParsers;

/** Looks up keys whether or not a service reads them, in any letter case. */
record SettingValues(List<ReviewedKey> keys) {
  private static final String INDEXES = "(?:\\[\\d+])*";

  static SettingValues of(ConfigReview review) {
    return new SettingValues(
        Stream.of(review.ignored(), review.unchecked(), review.used())
            .flatMap(List::stream)
            .toList());
  }

  /**
   * Matches a key at or below a dotted path, in which {@code *} is any name. The first group is the
   * part of the key that the path stands for.
   */
  static Pattern pattern(String path) {
    List<String> names =
        Stream.of(path.split("\\."))
            .map(name -> name.equals("*") ? "[^.]+?" : Pattern.quote(name))
            .toList();
    return Pattern.compile(
        "(" + String.join(INDEXES + "\\.", names) + ")(?:[.\\[].*)?",
        Pattern.CASE_INSENSITIVE | Pattern.DOTALL);
  }

  /** Whether a text is one of these, of which true and false stand for all their spellings. */
  static boolean isOneOf(String text, List<String> values) {
    try {
      if (values.contains(String.valueOf(ValueParsers.bool(text)))) {
        return true;
      }
    } catch (IllegalArgumentException e) {
      // It is some other kind of value.
    }
    return values.stream().anyMatch(text::equalsIgnoreCase);
  }

  /** The values at or below a path that are not empty. */
  List<String> all(String path) {
    Pattern pattern = pattern(path);
    return keys.stream()
        .filter(key -> !key.text().isEmpty() && pattern.matcher(key.path()).matches())
        .map(ReviewedKey::text)
        .toList();
  }

  boolean has(String path) {
    return !all(path).isEmpty();
  }

  Optional<String> last(String path) {
    return all(path).stream().reduce((earlier, later) -> later);
  }

  boolean is(String path, String... values) {
    return last(path).filter(text -> isOneOf(text, List.of(values))).isPresent();
  }

  /** In lower case, without repeats. */
  List<String> words(String path) {
    return all(path).stream()
        .flatMap(text -> Stream.of(text.toLowerCase(Locale.ROOT).split("\\s*,\\s*")))
        .distinct()
        .toList();
  }
}
