package turboprop.admin.edge.authserver;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.token.BearerAccessToken;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.base.signing.KeyFile;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.oidc.Jwt;
import turboprop.admin.edge.oidc.Jwt.VerifiedToken;

/**
 * Signs and checks access tokens. They are signed with Flyte's RSA key if there is one, and
 * otherwise with a secret key that the replicas share through the database.
 */
final class AccessTokens {
  private static final JOSEObjectType TYPE = new JOSEObjectType("at+jwt");

  /** Flyte signs its codes and refresh tokens with the same key, and marks their scopes so. */
  private static final String NOT_FOR_ACCESS = "f.";

  private final AuthServerSettings settings;
  private final DerivedKeys derived;
  private final InstantSource clock;
  private final Optional<RSAKey> signingKey;
  private final List<JWK> publicKeys;

  /** Blocks while it reads the key files. */
  AccessTokens(AuthServerSettings settings, DerivedKeys derived, InstantSource clock) {
    this.settings = settings;
    this.derived = derived;
    this.clock = clock;
    this.signingKey = settings.signingKey().read().map(pem -> key(settings.signingKey(), pem));
    Optional<RSAKey> old =
        settings.oldSigningKey().readIfPresent().map(pem -> key(settings.oldSigningKey(), pem));
    this.publicKeys =
        Stream.concat(signingKey.stream(), old.stream()).<JWK>map(RSAKey::toPublicJWK).toList();
  }

  private static RSAKey key(KeyFile file, String pem) {
    return RsaKeys.parse(pem)
        .orElseThrow(
            () ->
                file.invalid(
                    "is not an unencrypted RSA private key of at least 2048 bits, as PEM"));
  }

  boolean hasKeyFile() {
    return signingKey.isPresent();
  }

  Map<String, Object> publishedKeys() {
    return new JWKSet(publicKeys).toJSONObject();
  }

  BearerAccessToken issue(TokenClaims bearer, StaticClient client, Scope scope) {
    long now = clock.instant().getEpochSecond();
    long lifespan = Math.max(1, settings.accessTokenLifespan().toSeconds());
    String name = settings.names().get(0);
    JsonObject claims =
        new JsonObject(bearer.json())
            .put("iss", name)
            .put("aud", List.of(name))
            .put("iat", now)
            .put("exp", now + lifespan)
            .put("jti", UUID.randomUUID().toString())
            .put("client_id", client.id())
            .put("scp", scope.toStringList());
    return new BearerAccessToken(sign(claims), lifespan, scope);
  }

  VerifiedToken verify(String token) {
    // With a key file, a copy of the database must not be enough to make a token.
    List<JWK> keys =
        hasKeyFile()
            ? publicKeys
            : Stream.concat(publicKeys.stream(), Stream.of(sharedKey())).toList();
    VerifiedToken verified =
        Jwt.parse(token)
            .verify(keys, settings.names(), clock.instant(), Duration.ZERO)
            .requireAudience(settings.names());
    List<String> scopes = verified.claims().words("scp");
    if (scopes.isEmpty() || scopes.stream().anyMatch(scope -> scope.startsWith(NOT_FOR_ACCESS))) {
      throw new Unauthenticated("The token is not an access token");
    }
    return verified;
  }

  private String sign(JsonObject claims) {
    JWSHeader header =
        signingKey
            .map(key -> new JWSHeader.Builder(JWSAlgorithm.RS256).keyID(key.getKeyID()))
            .orElseGet(() -> new JWSHeader.Builder(JWSAlgorithm.HS256))
            .type(TYPE)
            .build();
    var token = new JWSObject(header, new Payload(claims.encode()));
    try {
      token.sign(
          signingKey.isPresent() ? new RSASSASigner(signingKey.get()) : new MACSigner(sharedKey()));
    } catch (JOSEException e) {
      throw new IllegalStateException("Cannot sign an access token", e);
    }
    return token.serialize();
  }

  private OctetSequenceKey sharedKey() {
    return new OctetSequenceKey.Builder(derived.derive("access token")).build();
  }
}
