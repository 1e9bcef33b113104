package turboprop.sandbox.check;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.ConfigReview;
import turboprop.runtime.config.ConfigText;
import turboprop.runtime.config.Configuration;
import turboprop.sandbox.check.FlyteKeys.IgnoredKey;
import turboprop.sandbox.up.AllSettings;

/**
 * The findings on one installation. Its messages are safe to print.
 *
 * @param unchecked what could not be checked, and why if that is not a rejection
 * @param omissions what differs from Flyte although no ignored key shows it
 */
record ConfigCheck(
    ConfigReview review,
    List<IgnoredKey> ignored,
    List<String> omissions,
    List<String> unchecked,
    List<String> rejections) {
  private static final Pattern PATH = Pattern.compile("(?<=[\\s'])/[^\\s':]+");

  /** The files are merged over the release. It runs the services' own readers. */
  static ConfigCheck of(FlyteRelease release, ConfigInputs files) {
    List<String> rejections = new ArrayList<>(files.unreadable());
    List<ConfigText> texts = new ArrayList<>(release.settings());
    texts.addAll(files.settings());
    texts.removeIf(text -> syntaxError(text).map(rejections::add).isPresent());
    ConfigReview review = ConfigReview.of(Configuration.of(texts), AllSettings::check);
    SettingValues settings = SettingValues.of(review);

    List<String> unchecked = new ArrayList<>();
    review.unchecked().forEach(key -> unchecked.add(key.toString()));
    for (String message : review.rejections()) {
      if (!needsThePod(message, release)) {
        rejections.add(message);
      } else if (unchecked.stream().noneMatch(line -> line.startsWith(place(message) + "."))) {
        unchecked.add(place(message) + ": It needs a file or variable that only Flyte's pods have");
      }
    }
    for (String object : release.missing()) {
      unchecked.add("The %s was not found, so any settings in it are left out".formatted(object));
    }
    List<String> omissions = new ArrayList<>(Omissions.others(settings, release));
    // Some files may be only a part of the settings, but a release is all of them.
    boolean isWhole = !release.containers().isEmpty();
    Omissions.storage(settings, review.rejections())
        .ifPresent(message -> (isWhole ? rejections : omissions).add(0, message));

    var known = new FlyteKeys();
    List<String> secrets = secretValues(texts);
    return new ConfigCheck(
        review,
        review.ignored().stream().map(key -> known.explain(key, settings)).distinct().toList(),
        omissions,
        unchecked,
        rejections.stream().map(message -> withoutSecrets(message, secrets)).toList());
  }

  private static Optional<String> syntaxError(ConfigText text) {
    try {
      Configuration.parse(text.source(), text.yaml());
      return Optional.empty();
    } catch (ConfigException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }

  private static boolean needsThePod(String message, FlyteRelease release) {
    return !release.containers().isEmpty()
        && (message.contains("valueFrom.env that is set")
            || (message.matches("(?i).*\\b(read|file)\\b.*")
                && PATH.matcher(message).results().anyMatch(path -> release.mounts(path.group()))));
  }

  /** The source and the key with which a rejection begins. */
  private static String place(String message) {
    String[] parts = message.split(": ", 3);
    return parts.length < 3 ? parts[0] : parts[0] + ": " + parts[1];
  }

  private static List<String> secretValues(List<ConfigText> texts) {
    return texts.stream()
        .filter(text -> MountedFiles.isFromSecret(text.source()))
        .map(text -> Configuration.parse(text.source(), text.yaml()))
        .flatMap(alone -> ConfigReview.of(alone, nothing -> {}).ignored().stream())
        .map(key -> key.text().strip())
        .filter(text -> !text.isEmpty())
        // Any message may happen to have a few such characters in it.
        .map(text -> text.length() < 4 ? "'" + text + "'" : text)
        .toList();
  }

  /** A reader may quote a value in any form, and may blame another file than the value's. */
  private static String withoutSecrets(String message, List<String> secrets) {
    String cause = message.substring(place(message).length());
    if (!MountedFiles.isFromSecret(message) && secrets.stream().noneMatch(cause::contains)) {
      return message;
    }
    String start = cause.replaceFirst("(?s)(,? got\\b|\\s*['\"`]|(?<=valid YAML):).*", "");
    return place(message)
        + (secrets.stream().anyMatch(start::contains) ? ": is not accepted" : start)
        + ". The value is not shown, since it may be from a Secret";
  }
}
