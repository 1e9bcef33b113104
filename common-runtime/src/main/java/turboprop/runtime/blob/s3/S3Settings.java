package turboprop.runtime.blob.s3;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;

/** The bucket in Flyte's {@code storage} section, and how services and signed URLs reach it. */
record S3Settings(String bucket, S3Access own, S3Access forClients) {
  private static final String ACCESS_KEY = "accesskey";
  private static final Function<String, String> REGION =
      ValueParsers.matching("[A-Za-z0-9][A-Za-z0-9-]{0,62}", "a region such as eu-west-1");

  static S3Settings of(Section storage) {
    Section stow = storage.section("stow.config");
    // As in Flyte, `connection` counts only where `stow.config` is absent.
    Function<Key, Place> own =
        stow.isPresent()
            ? key -> new Place(stow, key.stow())
            : key -> new Place(storage.section("connection"), key.connection);
    Section override = storage.section("signedUrl.stowConfigOverride");
    Function<Key, Place> forClients = key -> new Place(override, key.stow()).orElse(own.apply(key));
    return new S3Settings(bucket(storage), access(own), access(forClients));
  }

  private static String bucket(Section storage) {
    String name = storage.requiredString("container");
    if (!name.matches("[A-Za-z0-9][\\w.-]{1,253}[A-Za-z0-9]")) {
      throw storage.invalid("container", "must be a bucket's bare name, got '" + name + "'");
    }
    return name;
  }

  private static S3Access access(Function<Key, Place> where) {
    boolean plain = where.apply(Key.DISABLE_SSL).isTrue();
    boolean virtualHosts = where.apply(Key.DISABLE_FORCE_PATH_STYLE).isTrue();
    Optional<URI> endpoint = where.apply(Key.ENDPOINT).value(text -> endpoint(text, plain));
    return new S3Access(
        endpoint,
        where.apply(Key.REGION).value(REGION).orElse("us-east-1"),
        endpoint.isPresent() && !virtualHosts,
        keys(where));
  }

  private static Optional<S3Access.Keys> keys(Function<Key, Place> where) {
    Optional<String> id = where.apply(Key.ACCESS_KEY_ID).value(text -> text);
    Optional<String> written = where.apply(Key.SECRET_KEY).value(text -> text);
    Optional<String> secret =
        where.apply(Key.SECRET_KEY_PATH).value(S3Settings::secretIn).or(() -> written);
    Optional<String> token = where.apply(Key.TOKEN).value(text -> text);
    boolean wanted =
        where
            .apply(Key.AUTH_TYPE)
            .value(ValueParsers.oneOf(List.of(ACCESS_KEY, "iam"), ""))
            .map(ACCESS_KEY::equals)
            .orElse(id.isPresent() || secret.isPresent());
    if (!wanted) {
      return Optional.empty();
    }
    return Optional.of(
        new S3Access.Keys(
            id.orElseThrow(where.apply(Key.ACCESS_KEY_ID)::missing),
            secret.orElseThrow(where.apply(Key.SECRET_KEY)::missing),
            token));
  }

  private static URI endpoint(String text, boolean plain) {
    return ValueParsers.httpUrl(
        text.contains("://") ? text : (plain ? "http://" : "https://") + text,
        url -> url.getQuery() == null,
        "a URL such as http://minio:9000, with no user or query");
  }

  private static String secretIn(String file) {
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

  /** Each name is a key in {@code stow.config}, and each argument the key in {@code connection}. */
  private enum Key {
    ENDPOINT("endpoint"),
    REGION("region"),
    DISABLE_SSL("disable-ssl"),
    DISABLE_FORCE_PATH_STYLE("disable-force-path-style"),
    AUTH_TYPE("auth-type"),
    ACCESS_KEY_ID("access-key"),
    SECRET_KEY("secret-key"),
    SECRET_KEY_PATH("secret-key-path"),
    TOKEN("token");

    final String connection;

    Key(String connection) {
      this.connection = connection;
    }

    String stow() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  private record Place(Section section, String key) {
    /** Flyte's Helm charts write a value that is not set as empty text. */
    <T> Optional<T> value(Function<String, T> parser) {
      return isSet() ? section.value(key, text -> parser.apply(text.strip())) : Optional.empty();
    }

    boolean isTrue() {
      return isSet() && section.bool(key, false);
    }

    Place orElse(Place other) {
      return isSet() ? this : other;
    }

    RuntimeException missing() {
      return section.invalid(key, "must be set, unless the authentication type is iam");
    }

    private boolean isSet() {
      return !section.string(key, "").isBlank();
    }
  }
}
