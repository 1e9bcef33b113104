package turboprop.admin.edge.signin;

import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.jose4j.jwa.AlgorithmConstraints;
import org.jose4j.jwa.AlgorithmConstraints.ConstraintType;
import org.jose4j.jwe.ContentEncryptionAlgorithmIdentifiers;
import org.jose4j.jwe.JsonWebEncryption;
import org.jose4j.jwe.KeyManagementAlgorithmIdentifiers;
import org.jose4j.keys.AesKey;
import org.jose4j.lang.JoseException;

/** Encrypts a session or a sign-in's state, so that the browser can neither read nor change it. */
record CookieCipher(Supplier<byte[]> key) {
  private static final String DIRECT = KeyManagementAlgorithmIdentifiers.DIRECT;
  private static final String AES_GCM = ContentEncryptionAlgorithmIdentifiers.AES_256_GCM;

  String encrypt(JsonObject content, Instant expiry) {
    JsonWebEncryption envelope = envelope();
    envelope.setAlgorithmHeaderValue(DIRECT);
    envelope.setEncryptionMethodHeaderParameter(AES_GCM);
    envelope.setPayload(content.copy().put("exp", expiry.getEpochSecond()).encode());
    try {
      return envelope.getCompactSerialization();
    } catch (JoseException e) {
      throw new IllegalStateException("Cannot encrypt with AES-GCM", e);
    }
  }

  /** Empty unless this key encrypted exactly this text, and it has not expired. */
  Optional<JsonObject> decrypt(String text, Instant now) {
    JsonWebEncryption envelope = envelope();
    String payload;
    try {
      envelope.setCompactSerialization(text);
      payload = envelope.getPayload();
    } catch (JoseException | RuntimeException notOurs) {
      // The library answers some malformed texts with unchecked exceptions.
      return Optional.empty();
    }
    return Optional.of(new JsonObject(payload))
        .filter(content -> now.getEpochSecond() <= content.getLong("exp"));
  }

  private JsonWebEncryption envelope() {
    var envelope = new JsonWebEncryption();
    envelope.setKey(new AesKey(key.get()));
    envelope.setAlgorithmConstraints(new AlgorithmConstraints(ConstraintType.PERMIT, DIRECT));
    envelope.setContentEncryptionAlgorithmConstraints(
        new AlgorithmConstraints(ConstraintType.PERMIT, AES_GCM));
    return envelope;
  }
}
