package turboprop.runtime.config;

import io.vertx.core.net.PemTrustOptions;
import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.SslMode;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * How a service reaches PostgreSQL, for its pool, its migrations and its connections outside the
 * pool.
 *
 * @param authorities a PEM file; without one, the JVM's roots are trusted
 */
public record DatabaseSettings(
    String host,
    int port,
    String name,
    String user,
    String password,
    TlsMode tls,
    Optional<Path> authorities) {

  /** PostgreSQL's {@code sslmode}, without the modes that fall back to plain text. */
  public enum TlsMode {
    DISABLE,
    REQUIRE,
    VERIFY_CA,
    VERIFY_FULL;

    boolean verifies() {
      return this == VERIFY_CA || this == VERIFY_FULL;
    }

    String spelling() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  static DatabaseSettings of(Section section, String host) {
    Section tls = section.section("tls");
    Optional<Path> authorities =
        CredentialFiles.certificates(tls, "caFile").map(CredentialFiles.File::path);
    TlsMode mode =
        tls.nonEmptyString("mode")
            .map(text -> mode(tls, text))
            .orElse(authorities.isPresent() ? TlsMode.VERIFY_FULL : TlsMode.DISABLE);
    if (authorities.isPresent() && !mode.verifies()) {
      throw tls.invalid("mode", "must be verify-ca or verify-full when caFile is set");
    }
    return new DatabaseSettings(
        host,
        section.integer("port", 5432, 1, 65535),
        section.string("name", "turboprop"),
        section.string("user", "turboprop"),
        CredentialFiles.password(section).orElse(""),
        mode,
        authorities);
  }

  /** For a connection outside the pool. */
  public PgConnectOptions connectOptions() {
    PgConnectOptions options =
        PgConnectOptions.fromUri(url())
            .setUser(user)
            .setPassword(password)
            .setSslMode(reactiveMode())
            .setTrustAll(tls == TlsMode.REQUIRE)
            .setHostnameVerificationAlgorithm(tls == TlsMode.VERIFY_FULL ? "HTTPS" : "");
    authorities.ifPresent(
        file -> options.setTrustOptions(new PemTrustOptions().addCertPath(file.toString())));
    return options;
  }

  /** The values from which each service's {@code application.properties} builds its datasource. */
  Map<String, String> datasourceKeys() {
    return Map.of(
        "user", user,
        "password", password,
        "jdbc-url", jdbcUrl(),
        "reactive-url", url(),
        "reactive-ssl-mode", reactiveMode().value,
        "reactive-trust-all", String.valueOf(tls == TlsMode.REQUIRE),
        "reactive-host-check", tls == TlsMode.VERIFY_FULL ? "HTTPS" : "NONE",
        "reactive-has-authorities", String.valueOf(authorities.isPresent()),
        "reactive-authorities", authorities.map(Path::toString).orElse("").replace(",", "\\,"));
  }

  /** Leaves out the password. */
  @Override
  public String toString() {
    return user + " at " + url();
  }

  /**
   * Vert.x checks the certificate in any mode, unless told to trust all. Its own verifying modes
   * add nothing, and refuse to use the JVM's roots.
   */
  private SslMode reactiveMode() {
    return tls == TlsMode.DISABLE ? SslMode.DISABLE : SslMode.REQUIRE;
  }

  private String jdbcUrl() {
    String trust =
        authorities
            .map(file -> "&sslrootcert=" + encoded(file.toString()))
            .orElse(tls.verifies() ? "&sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory" : "");
    return "jdbc:" + url() + "?sslmode=" + tls.spelling() + trust + "&loginTimeout=30";
  }

  private String url() {
    String address = host.contains(":") && !host.startsWith("[") ? "[" + host + "]" : host;
    return "postgresql://" + address + ":" + port + "/" + encoded(name);
  }

  private static String encoded(String text) {
    return URLEncoder.encode(text, StandardCharsets.UTF_8);
  }

  private static TlsMode mode(Section tls, String text) {
    return Arrays.stream(TlsMode.values())
        .filter(mode -> mode.spelling().equalsIgnoreCase(text))
        .findFirst()
        .orElseThrow(
            () ->
                tls.invalid(
                    "mode",
                    "must be disable, require, verify-ca or verify-full, got '" + text + "'"));
  }
}
