package turboprop.sandbox.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import turboprop.runtime.config.ConfigReview.ReviewedKey;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** Says what is lost with a key that no service reads. The knowledge is in flyte-keys.yaml. */
final class FlyteKeys {
  enum Loss {
    NOTHING,
    TASKS,
    OTHER,
    UNKNOWN
  }

  /** The place is {@code source: key}, and stands for all that is below that key. */
  record IgnoredKey(Loss loss, String place, String explanation) {}

  /**
   * @param harmlessValues those with which Flyte does what Turboprop always does
   * @param feature for a rule that holds only while this feature is off, its {@code key=values}
   */
  private record Rule(
      Pattern pattern,
      int depth,
      List<String> harmlessValues,
      Loss loss,
      String explanation,
      String feature) {}

  private final List<Rule> rules = new ArrayList<>();

  FlyteKeys() {
    Section table = Configuration.parse("flyte-keys.yaml", table()).root();
    for (Loss loss : List.of(Loss.NOTHING, Loss.TASKS, Loss.OTHER)) {
      for (Section entry : table.sections(loss.name().toLowerCase(Locale.ROOT))) {
        for (String key : entry.strings("keys")) {
          rules.add(
              new Rule(
                  SettingValues.pattern(path(key)),
                  path(key).split("\\.", -1).length,
                  values(key),
                  loss,
                  entry.requiredString("say"),
                  entry.string("unless", "")));
        }
      }
    }
    rules.sort(
        Comparator.comparing((Rule rule) -> rule.feature().isEmpty())
            .thenComparing(rule -> -rule.depth()));
  }

  /** The rule for the longest path decides, unless the key's feature is off. */
  IgnoredKey explain(ReviewedKey key, SettingValues settings) {
    if (key.text().isEmpty()) {
      return new IgnoredKey(Loss.NOTHING, key.toString(), "It has no value");
    }
    for (Rule rule : rules) {
      Matcher match = rule.pattern().matcher(key.path());
      if (match.matches() && !isOn(rule.feature(), settings)) {
        String place = key.source() + ": " + match.group(1);
        return SettingValues.isOneOf(key.text(), rule.harmlessValues())
            ? new IgnoredKey(Loss.NOTHING, place, "With this value, nothing is lost")
            : new IgnoredKey(rule.loss(), place, rule.explanation());
      }
    }
    return new IgnoredKey(Loss.UNKNOWN, key.toString(), "");
  }

  private static boolean isOn(String feature, SettingValues settings) {
    return !feature.isEmpty() && settings.is(path(feature), values(feature).toArray(String[]::new));
  }

  private static String path(String entry) {
    return entry.split("=", 2)[0];
  }

  private static List<String> values(String entry) {
    return entry.contains("=") ? List.of(entry.split("=", 2)[1].split("\\|")) : List.of();
  }

  private static String table() {
    try {
      return Resources.toString(Resources.getResource(FlyteKeys.class, "flyte-keys.yaml"), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
