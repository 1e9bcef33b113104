package turboprop.runtime.blob.gcs;

import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.util.Base64;
import java.util.Optional;

/** A service account that exists nowhere, with a key made for the tests. */
final class TestAccount {
  static final String EMAIL = "tests@example.invalid";
  static final KeyPair KEYS = newKeys();

  private TestAccount() {}

  /** The key as Google hands it out, except that tokens would be fetched from this server. */
  static String json(URI tokenServer) {
    String pem = Base64.getMimeEncoder().encodeToString(KEYS.getPrivate().getEncoded());
    return new JsonObject()
        .put("type", "service_account")
        .put("client_id", "1")
        .put("client_email", EMAIL)
        .put("private_key_id", "1")
        .put("private_key", "-----BEGIN PRIVATE KEY-----\n" + pem + "\n-----END PRIVATE KEY-----\n")
        .put("token_uri", tokenServer + "/token")
        .encode();
  }

  static GcsSettings settings(URI endpoint, String bucket) {
    var access =
        new GcsAccess(
            endpoint, Optional.of(json(endpoint)), Optional.empty(), GcsAccess.DEFAULT_SCOPES);
    return new GcsSettings(bucket, access, access);
  }

  private static KeyPair newKeys() {
    try {
      var generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      return generator.generateKeyPair();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }
}
