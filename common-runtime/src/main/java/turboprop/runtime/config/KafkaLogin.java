package turboprop.runtime.config;

import java.net.URI;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Turns {@code turboprop.kafka.sasl} into the properties of the Kafka client's login plug-ins. */
final class KafkaLogin {
  static final String TOKEN_ENDPOINT = "sasl.oauthbearer.token.endpoint.url";

  private static final String KAFKA = "org.apache.kafka.common.security.";
  private static final String MSK = "software.amazon.msk.auth.iam.";
  private static final String JAAS = "sasl.jaas.config";

  private enum Mechanism {
    PLAIN("PLAIN"),
    SCRAM_256("SCRAM-SHA-256"),
    SCRAM_512("SCRAM-SHA-512"),
    OAUTH("OAUTHBEARER"),
    MSK_IAM("AWS_MSK_IAM");

    final String id;

    Mechanism(String id) {
      this.id = id;
    }
  }

  private final Section sasl;
  private final Optional<String> mechanism;
  private final Optional<String> user;
  private final Optional<String> password;
  private final Optional<String> tokenEndpoint;
  private final Optional<String> scope;
  private final Map<String, String> extensions;

  KafkaLogin(Section sasl) {
    this.sasl = sasl;
    mechanism = sasl.nonEmptyString("mechanism");
    user = sasl.nonEmptyString("user");
    password = CredentialFiles.password(sasl);
    tokenEndpoint = sasl.nonEmptyString("tokenEndpoint");
    scope = sasl.nonEmptyString("scope");
    extensions = sasl.stringMap("extensions");
  }

  /** Empty if no key is set. */
  Map<String, String> properties(boolean hasTls) {
    boolean hasOauthKeys = tokenEndpoint.isPresent() || scope.isPresent() || !extensions.isEmpty();
    if (mechanism.isEmpty() && user.isEmpty() && password.isEmpty() && !hasOauthKeys) {
      return Map.of();
    }
    Mechanism chosen = mechanism();
    if (hasOauthKeys && chosen != Mechanism.OAUTH) {
      throw sasl.invalid(
          "mechanism", "must be OAUTHBEARER when tokenEndpoint, scope or extensions is set");
    }
    Map<String, String> properties =
        new HashMap<>(
            switch (chosen) {
              case PLAIN -> withPassword("plain.PlainLoginModule");
              case SCRAM_256, SCRAM_512 -> withPassword("scram.ScramLoginModule");
              case OAUTH -> withClientCredentials();
              case MSK_IAM -> withAwsIdentity(hasTls);
            });
    properties.put("sasl.mechanism", chosen.id);
    return properties;
  }

  private Mechanism mechanism() {
    String given = mechanism.orElse("");
    String all =
        Arrays.stream(Mechanism.values()).map(it -> it.id).collect(Collectors.joining(", "));
    return Arrays.stream(Mechanism.values())
        .filter(it -> it.id.equals(given.toUpperCase(Locale.ROOT)))
        .findFirst()
        .orElseThrow(
            () -> sasl.invalid("mechanism", "must be one of %s, got '%s'".formatted(all, given)));
  }

  private Map<String, String> withPassword(String module) {
    return Map.of(JAAS, jaas(KAFKA + module, Map.of("username", user(), "password", password())));
  }

  private Map<String, String> withClientCredentials() {
    Map<String, String> options = new HashMap<>();
    extensions.forEach(
        (name, value) -> {
          if (!name.matches("[A-Za-z]+")) {
            throw sasl.invalid("extensions", "must have names of letters only, got '" + name + "'");
          }
          options.put("extension_" + name, value);
        });
    Map<String, String> properties = new HashMap<>();
    properties.put(JAAS, jaas(KAFKA + "oauthbearer.OAuthBearerLoginModule", options));
    properties.put(
        "sasl.login.callback.handler.class", KAFKA + "oauthbearer.OAuthBearerLoginCallbackHandler");
    properties.put(TOKEN_ENDPOINT, tokenEndpoint());
    properties.put("sasl.oauthbearer.client.credentials.client.id", user());
    properties.put("sasl.oauthbearer.client.credentials.client.secret", password());
    // RFC 6749 demands this, and the client's default is not to.
    properties.put("sasl.oauthbearer.header.urlencode", "true");
    properties.put("sasl.login.connect.timeout.ms", "10000");
    properties.put("sasl.login.read.timeout.ms", "10000");
    scope.ifPresent(text -> properties.put("sasl.oauthbearer.scope", text));
    return properties;
  }

  private Map<String, String> withAwsIdentity(boolean hasTls) {
    if (user.isPresent() || password.isPresent()) {
      throw sasl.invalid(
          user.isPresent() ? "user" : "password",
          "must not be set for AWS_MSK_IAM, which uses the service's AWS identity");
    }
    if (!hasTls) {
      throw sasl.invalid("mechanism", "must come with turboprop.kafka.tls if it is AWS_MSK_IAM");
    }
    return Map.of(
        JAAS,
        jaas(MSK + "IAMLoginModule", Map.of()),
        "sasl.client.callback.handler.class",
        MSK + "IAMClientCallbackHandler");
  }

  private String user() {
    return user.orElseThrow(() -> sasl.invalid("user", "must be set"));
  }

  private String password() {
    return password.orElseThrow(
        () -> sasl.invalid("password", "must be set, or else passwordFile"));
  }

  /** The client's list of allowed addresses is separated by commas. */
  private String tokenEndpoint() {
    String url = tokenEndpoint.orElse("");
    try {
      if (url.matches("https?://[^,]+") && URI.create(url).getHost() != null) {
        return url;
      }
    } catch (IllegalArgumentException malformed) {
      // The message below covers it.
    }
    throw sasl.invalid(
        "tokenEndpoint", "must be an http or https URL without a comma, got '" + url + "'");
  }

  private static String jaas(String module, Map<String, String> options) {
    var line = new StringBuilder(module).append(" required");
    new TreeMap<>(options)
        .forEach((name, value) -> line.append(' ').append(name).append('=').append(quoted(value)));
    return line.append(';').toString();
  }

  private static String quoted(String text) {
    String escaped =
        text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n").replace("\r", "\\r");
    return '"' + escaped + '"';
  }
}
