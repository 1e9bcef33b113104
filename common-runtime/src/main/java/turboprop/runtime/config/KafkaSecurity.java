package turboprop.runtime.config;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The TLS and SASL settings of every Kafka client in a service, as client properties. */
public record KafkaSecurity(Map<String, String> properties) {
  private static final String PROTOCOL = "security.protocol";

  public KafkaSecurity {
    properties = Map.copyOf(properties);
  }

  static KafkaSecurity of(Section kafka) {
    Map<String, String> properties = new HashMap<>();
    boolean tls = addTls(kafka.section("tls"), properties);
    properties.putAll(new KafkaLogin(kafka.section("sasl")).properties(tls));
    boolean sasl = properties.containsKey("sasl.mechanism");
    if (tls || sasl) {
      properties.put(PROTOCOL, (sasl ? "SASL_" : "") + (tls ? "SSL" : "PLAINTEXT"));
    }
    return new KafkaSecurity(properties);
  }

  public String protocol() {
    return properties.getOrDefault(PROTOCOL, "PLAINTEXT");
  }

  public Optional<String> tokenEndpoint() {
    return Optional.ofNullable(properties.get(KafkaLogin.TOKEN_ENDPOINT));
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
}
