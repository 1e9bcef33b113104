package turboprop.runtime.blob.s3;

import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import turboprop.runtime.blob.bucket.StowConfig;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;

/** The bucket in Flyte's {@code storage} section, and how services and signed URLs reach it. */
record S3Settings(String bucket, S3Access own, S3Access forClients) {
  private static final String ACCESS_KEY = "accesskey";
  private static final Function<String, String> REGION =
      ValueParsers.matching("[A-Za-z0-9][A-Za-z0-9-]{0,62}", "a region such as eu-west-1");

  static S3Settings of(Section storage, Map<String, String> environment) {
    Section stow = storage.section("stow.config");
    // As in Flyte, `connection` counts only where `stow.config` is absent.
    Function<Key, Place> own =
        stow.isPresent()
            ? key -> new Place(stow, key.stow())
            : key -> new Place(storage.section("connection"), key.connection);
    Section override = storage.section("signedUrl.stowConfigOverride");
    Function<Key, Place> forClients = key -> new Place(override, key.stow()).orElse(own.apply(key));
    Optional<String> region = regionIn(environment);
    return new S3Settings(bucket(storage), access(own, region), access(forClients, region));
  }

  static Optional<String> regionIn(Map<String, String> environment) {
    return Stream.of("AWS_REGION", "AWS_DEFAULT_REGION")
        .map(name -> environment.getOrDefault(name, "").strip())
        .filter(region -> !region.isEmpty())
        .findFirst();
  }

  private static String bucket(Section storage) {
    String name = storage.requiredString("container");
    if (!name.matches("[A-Za-z0-9][\\w.-]{1,253}[A-Za-z0-9]")) {
      throw storage.invalid("container", "must be a bucket's bare name, got '" + name + "'");
    }
    return name;
  }

  private static S3Access access(Function<Key, Place> where, Optional<String> defaultRegion) {
    boolean plain = where.apply(Key.DISABLE_SSL).isTrue();
    boolean virtualHosts = where.apply(Key.DISABLE_FORCE_PATH_STYLE).isTrue();
    Optional<URI> endpoint = where.apply(Key.ENDPOINT).value(text -> endpoint(text, plain));
    return new S3Access(
        endpoint,
        where.apply(Key.REGION).value(REGION).or(() -> defaultRegion),
        endpoint.isPresent() && !virtualHosts,
        keys(where));
  }

  private static Optional<S3Access.Keys> keys(Function<Key, Place> where) {
    Optional<String> id = where.apply(Key.ACCESS_KEY_ID).value(text -> text);
    Optional<String> written = where.apply(Key.SECRET_KEY).value(text -> text);
    Optional<String> secret =
        where.apply(Key.SECRET_KEY_PATH).value(StowConfig::secretIn).or(() -> written);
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
