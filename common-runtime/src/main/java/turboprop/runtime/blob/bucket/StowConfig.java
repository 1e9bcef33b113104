package turboprop.runtime.blob.bucket;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;

/**
 * The keys of Flyte's {@code storage.stow.config}.
 *
 * @param layers the first that sets a key wins
 */
public record StowConfig(List<Section> layers) {
  public static StowConfig forServices(Section storage) {
    return new StowConfig(List.of(storage.section("stow.config")));
  }

  public static StowConfig forSignedUrls(Section storage) {
    return new StowConfig(
        List.of(storage.section("signedUrl.stowConfigOverride"), storage.section("stow.config")));
  }

  /**
   * Empty text counts as not set, since Flyte's Helm charts write an unset value that way.
   *
   * @param names the key, and then its other names
   */
  public <T> Optional<T> value(Function<String, T> parser, String... names) {
    Optional<T> first = Optional.empty();
    for (Section layer : layers) {
      for (String name : names) {
        // Every name is read, so that none is reported as unused.
        boolean isSet = !layer.string(name, "").isBlank();
        if (isSet && first.isEmpty()) {
          first = layer.value(name, text -> parser.apply(text.strip()));
        }
      }
    }
    return first;
  }

  /** A secret that is given as text, or as a file under the same name with {@code _path}. */
  public Optional<String> secret(Function<String, String> parser, String name) {
    Optional<String> first = Optional.empty();
    for (Section layer : layers) {
      var one = new StowConfig(List.of(layer));
      Optional<String> written = one.value(parser, name);
      Optional<String> inFile = one.value(file -> parser.apply(secretIn(file)), name + "_path");
      first = first.or(() -> inFile).or(() -> written);
    }
    return first;
  }

  public static String secretIn(String file) {
    try {
      String secret = Files.readString(Path.of(file)).strip();
      if (secret.isEmpty()) {
        throw new IllegalArgumentException("the file " + file + " is empty");
      }
      return secret;
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot read the file " + file + ": " + e, e);
    }
  }

  /** The server's URL, without a slash at its end. */
  public Optional<URI> endpoint() {
    return value(
        text ->
            ValueParsers.httpUrl(
                text.replaceFirst("/+$", ""),
                url -> url.getQuery() == null && url.getFragment() == null,
                "an http or https URL, with no user or query"),
        "endpoint");
  }
}
