package turboprop.admin.edge.signin;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import turboprop.admin.edge.access.TokenClaims;

/**
 * An OIDC provider on loopback, which answers each path with the JSON that a test has put there.
 */
final class MockProvider {
  static final RSAKey KEY = newKey();

  final String url;
  final Map<String, JsonObject> answers = new ConcurrentHashMap<>();
  final List<String> requests = new CopyOnWriteArrayList<>();
  volatile boolean isDown;

  private final InstantSource clock;

  MockProvider(Vertx vertx, InstantSource clock) {
    this.clock = clock;
    var listening = vertx.createHttpServer().requestHandler(this::answer).listen(0, "127.0.0.1");
    this.url =
        "http://127.0.0.1:"
            + listening.toCompletionStage().toCompletableFuture().join().actualPort();
    publish(KEY);
  }

  /** Reads JSON that may leave out quotes. */
  static JsonObject json(String text) {
    return new JsonObject(TokenClaims.parse(text).json());
  }

  /** Serves a discovery document at the path, and gives it for more fields to be added. */
  JsonObject describe(String path, String issuer) {
    var document =
        JsonObject.of(
            "issuer", issuer,
            "jwks_uri", url + "/keys",
            "authorization_endpoint", url + "/authorize",
            "token_endpoint", url + "/token");
    answers.put(path, document);
    return document;
  }

  void publish(JWK key) {
    answers.put("/keys", new JsonObject(new JWKSet(key).toString(false)));
  }

  /** The claims, valid for an hour. */
  String payload(String issuer, String claims) {
    long now = clock.instant().getEpochSecond();
    return json(claims).put("iss", issuer).put("iat", now).put("exp", now + 3600).encode();
  }

  String token(String issuer, String claims) {
    var header = new JWSHeader.Builder(JWSAlgorithm.RS256).keyID(KEY.getKeyID()).build();
    var token = new JWSObject(header, new Payload(payload(issuer, claims)));
    try {
      token.sign(new RSASSASigner(KEY));
    } catch (JOSEException e) {
      throw new IllegalStateException(e);
    }
    return token.serialize();
  }

  private void answer(HttpServerRequest request) {
    requests.add(request.path());
    JsonObject answer = answers.get(request.path());
    if (isDown || answer == null) {
      request.response().setStatusCode(isDown ? 503 : 404).end();
    } else {
      request.response().end(answer.encode());
    }
  }

  private static RSAKey newKey() {
    try {
      return new RSAKeyGenerator(2048).keyID("first").generate();
    } catch (JOSEException e) {
      throw new IllegalStateException(e);
    }
  }
}
