package turboprop.gateway.runners.process.python;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the name of a task's image tells about it. */
record ImageName(String text) {
  private static final Pattern TAG_OR_DIGEST = Pattern.compile("(:[^/:@]*)?(@[^/]*)?$");
  private static final Pattern RECIPE_TAG = Pattern.compile(":turboprop-([0-9a-f]{32})$");

  /** flytekit tags an ImageSpec with an MD5 in base 64, whose last character holds two bits. */
  private static final Pattern SPEC_TAG = Pattern.compile(":[^/]*\\w{21}[AQgw][^/]*$");

  String repository() {
    return TAG_OR_DIGEST.matcher(text).replaceFirst("");
  }

  /** The entry for this very image, or else for its repository. */
  <T> Optional<T> lookUpIn(Map<String, T> images) {
    return Optional.ofNullable(images.getOrDefault(text, images.get(repository())));
  }

  /** The digest of the recipe that the client has uploaded in place of building an image. */
  Optional<String> recipe() {
    Matcher tag = RECIPE_TAG.matcher(text);
    return tag.find() ? Optional.of(tag.group(1)) : Optional.empty();
  }

  boolean mayBeImageSpec() {
    return SPEC_TAG.matcher(text).find();
  }

  /** Whether this is flytekit's default, which the user has not chosen. */
  boolean isDefault() {
    return text.isEmpty() || repository().endsWith("/flyteorg/flytekit");
  }
}
