package turboprop.sandbox.check;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import turboprop.runtime.config.ConfigReview.SourcedText;

/**
 * Splits settings into those that may stand in a values file, and those that belong in a Secret.
 */
final class PrivateSettings {
  private static final Pattern PRIVATE_NAME =
      Pattern.compile(
          "(?i)secret|passw|token|credential|private|(api|access|account|hash|block).?key|connection.?string"
              + "|_(key|dsn|pass|pwd|auth)(_|$)");

  /** These say where or how a secret is kept. */
  private static final Pattern ABOUT_A_SECRET =
      Pattern.compile("(?i)(name|file|path|location|lifespan|type|prefix|header|from-secrets)$");

  private static final Pattern PRIVATE_PATH =
      Pattern.compile("(?i)storage\\..*config\\w*\\.(key|json)");
  private static final Pattern URL_WITH_PASSWORD = Pattern.compile("://[^/\\s]+:[^/\\s]+@");

  private PrivateSettings() {}

  static boolean looksPrivate(String name, String text) {
    return (PRIVATE_NAME.matcher(name).find() && !ABOUT_A_SECRET.matcher(name).find())
        || URL_WITH_PASSWORD.matcher(text).find();
  }

  /** As maps, lists and text. */
  static Map<String, Object> open(Map<String, Object> settings) {
    return part("", settings, false);
  }

  static Map<String, Object> secret(Map<String, Object> settings) {
    return part("", settings, true);
  }

  /** Maps merge again when they are read. A list does not, so it goes to one side whole. */
  private static Map<String, Object> part(String path, Map<?, ?> section, boolean secret) {
    Map<String, Object> part = new LinkedHashMap<>();
    section.forEach(
        (key, value) -> {
          String below = path.isEmpty() ? key.toString() : path + "." + key;
          if (value instanceof Map<?, ?> inner) {
            Map<String, Object> kept = part(below, inner, secret);
            if (!kept.isEmpty()) {
              part.put(key.toString(), kept);
            }
          } else if (isPrivate(below, value) == secret) {
            part.put(key.toString(), plain(value));
          }
        });
    return part;
  }

  private static boolean isPrivate(String path, Object setting) {
    if (setting instanceof List<?> items) {
      return items.stream().anyMatch(item -> isPrivate(path, item));
    }
    if (setting instanceof Map<?, ?> map) {
      return map.entrySet().stream()
          .anyMatch(entry -> isPrivate(path + "." + entry.getKey(), entry.getValue()));
    }
    SourcedText value = (SourcedText) setting;
    // A template's value is called `value`, under the name that tells what it is.
    String named = path.replaceFirst("(?i)\\.value$", "");
    return !value.text().isEmpty()
        && (MountedFiles.isFromSecret(value.source())
            || PRIVATE_PATH.matcher(path).matches()
            || looksPrivate(named.substring(named.lastIndexOf('.') + 1), value.text()));
  }

  private static Object plain(Object setting) {
    if (setting instanceof List<?> items) {
      return items.stream().map(PrivateSettings::plain).toList();
    }
    if (setting instanceof Map<?, ?> map) {
      Map<Object, Object> fields = new LinkedHashMap<>();
      map.forEach((key, value) -> fields.put(key, plain(value)));
      return fields;
    }
    return ((SourcedText) setting).text();
  }
}
