package turboprop.admin.edge.browser;

import com.nimbusds.jose.EncryptionMethod;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWEAlgorithm;
import com.nimbusds.jose.JWEHeader;
import com.nimbusds.jose.JWEObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.DirectDecrypter;
import com.nimbusds.jose.crypto.DirectEncrypter;
import io.vertx.core.json.JsonObject;
import java.text.ParseException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;

/** Encrypts a session or a sign-in's state, so that the browser can neither read nor change it. */
record CookieCipher(Supplier<byte[]> key) {
  private static final JWEHeader HEADER = new JWEHeader(JWEAlgorithm.DIR, EncryptionMethod.A256GCM);

  String encrypt(JsonObject content, Instant expiry) {
    var envelope =
        new JWEObject(
            HEADER, new Payload(content.copy().put("exp", expiry.getEpochSecond()).encode()));
    try {
      envelope.encrypt(new DirectEncrypter(key.get()));
    } catch (JOSEException e) {
      throw new IllegalStateException("Cannot encrypt with AES-GCM", e);
    }
    return envelope.serialize();
  }

  /** Empty unless this key encrypted exactly this text, and it has not expired. */
  Optional<JsonObject> decrypt(String text, Instant now) {
    JWEObject envelope;
    try {
      envelope = JWEObject.parse(text);
      if (!envelope.getHeader().toJSONObject().equals(HEADER.toJSONObject())) {
        return Optional.empty();
      }
      envelope.decrypt(new DirectDecrypter(key.get()));
    } catch (ParseException | JOSEException | RuntimeException notOurs) {
      // The library answers some malformed texts with unchecked exceptions.
      return Optional.empty();
    }
    return Optional.of(new JsonObject(envelope.getPayload().toString()))
        .filter(content -> now.getEpochSecond() <= content.getLong("exp"));
  }
}
