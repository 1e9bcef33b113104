package turboprop.runtime.config;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The TLS and SASL settings of every Kafka client in a service, as client properties. */
public record KafkaSecurity(Map<String, String> properties) {
  private static final String PROTOCOL = "security.protocol";
  private static final List<String> MECHANISMS = List.of("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512");

  public KafkaSecurity {
    properties = Map.copyOf(properties);
  }

  static KafkaSecurity of(Section kafka) {
    Map<String, String> properties = new HashMap<>();
    boolean tls = addTls(kafka.section("tls"), properties);
    boolean sasl = addSasl(kafka.section("sasl"), properties);
    if (tls || sasl) {
      properties.put(PROTOCOL, (sasl ? "SASL_" : "") + (tls ? "SSL" : "PLAINTEXT"));
    }
    return new KafkaSecurity(properties);
  }

  public String protocol() {
    return properties.getOrDefault(PROTOCOL, "PLAINTEXT");
  }

  /** Leaves out the secrets. */
  @Override
  public String toString() {
    return protocol();
  }

  private static boolean addTls(Section tls, Map<String, String> properties) {
    Optional<CredentialFiles.File> authorities = CredentialFiles.certificates(tls, "caFile");
    Optional<CredentialFiles.File> chain = CredentialFiles.certificates(tls, "certFile");
    Optional<CredentialFiles.File> key = CredentialFiles.privateKey(tls, "keyFile");
    if (chain.isPresent() != key.isPresent()) {
      throw chain.isPresent()
          ? tls.invalid("certFile", "must come with keyFile")
          : tls.invalid("keyFile", "must come with certFile");
    }
    boolean hasFiles = authorities.isPresent() || chain.isPresent();
    boolean enabled = tls.bool("enabled", hasFiles);
    if (hasFiles && !enabled) {
      throw tls.invalid("enabled", "must be true when caFile or certFile is set");
    }
    if (authorities.isPresent()) {
      properties.put("ssl.truststore.type", "PEM");
      properties.put("ssl.truststore.certificates", authorities.get().text());
    }
    if (chain.isPresent()) {
      properties.put("ssl.keystore.type", "PEM");
      properties.put("ssl.keystore.certificate.chain", chain.get().text());
      properties.put("ssl.keystore.key", key.orElseThrow().text());
    }
    return enabled;
  }

  private static boolean addSasl(Section sasl, Map<String, String> properties) {
    Optional<String> given = sasl.nonEmptyString("mechanism");
    Optional<String> user = sasl.nonEmptyString("user");
    Optional<String> password = CredentialFiles.password(sasl);
    if (given.isEmpty() && user.isEmpty() && password.isEmpty()) {
      return false;
    }
    String mechanism = given.orElse("").toUpperCase(Locale.ROOT);
    if (!MECHANISMS.contains(mechanism)) {
      throw sasl.invalid(
          "mechanism",
          "must be one of %s, got '%s'".formatted(String.join(", ", MECHANISMS), given.orElse("")));
    }
    properties.put("sasl.mechanism", mechanism);
    properties.put(
        "sasl.jaas.config",
        "org.apache.kafka.common.security.%s required username=%s password=%s;"
            .formatted(
                mechanism.equals("PLAIN") ? "plain.PlainLoginModule" : "scram.ScramLoginModule",
                quoted(user.orElseThrow(() -> sasl.invalid("user", "must be set"))),
                quoted(
                    password.orElseThrow(
                        () -> sasl.invalid("password", "must be set, or else passwordFile")))));
    return true;
  }

  private static String quoted(String text) {
    String escaped =
        text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n").replace("\r", "\\r");
    return '"' + escaped + '"';
  }
}
