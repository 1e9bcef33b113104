package turboprop.admin.edge.oidc;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSVerifier;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.MACVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.RSAKey;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.Signature;
import java.security.spec.X509EncodedKeySpec;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.access.TokenClaims;

/** A signed token that is yet to be checked. No refusal quotes it. */
public final class Jwt {
  /** What precedes an Ed25519 key in X.509's encoding (RFC 8410). */
  private static final String ED25519_PREFIX = "302a300506032b6570032100";

  private static final int MIN_RSA_BITS = 2048;

  /** The claims of a token that has passed its checks, and the time until which it is taken. */
  public record VerifiedToken(TokenClaims claims, Instant expiry) {
    public VerifiedToken requireAudience(Collection<String> allowed) {
      // Cognito's access tokens name only the client to which they were given.
      boolean isCognitos =
          claims.texts("aud").isEmpty() && claims.text("token_use").equals("access");
      if (claims.texts(isCognitos ? "client_id" : "aud").stream().noneMatch(allowed::contains)) {
        throw refusal("is for another audience");
      }
      return this;
    }
  }

  private final JWSObject signed;

  private Jwt(JWSObject signed) {
    this.signed = signed;
  }

  public static Jwt parse(String token) {
    try {
      return new Jwt(JWSObject.parse(token));
    } catch (ParseException | RuntimeException malformed) {
      // The library answers some malformed texts with unchecked exceptions.
      throw refusal("is not a JWT signed by the issuer");
    }
  }

  JWSHeader header() {
    return signed.getHeader();
  }

  /**
   * Checks the signature, the issuer and the times. Each key counts only for its own algorithms.
   */
  public VerifiedToken verify(
      List<JWK> keys, Collection<String> issuers, Instant now, Duration clockSkew) {
    if (keys.stream().noneMatch(this::isSignedBy)) {
      throw refusal("is not signed by the issuer");
    }
    TokenClaims claims = TokenClaims.parse(signed.getPayload().toString());
    if (claims.text("iss").isEmpty()
        || claims.time("iat").isEmpty()
        || claims.time("exp").isEmpty()) {
      throw refusal("lacks iss, iat or exp");
    }
    if (!issuers.contains(claims.text("iss"))) {
      throw refusal("is from another issuer");
    }
    Instant expiry = claims.time("exp").orElseThrow().plus(clockSkew);
    if (!now.isBefore(expiry)) {
      throw refusal("has expired");
    }
    if (claims.time("nbf").filter(now.plus(clockSkew)::isBefore).isPresent()) {
      throw refusal("is not valid yet");
    }
    return new VerifiedToken(claims, expiry);
  }

  private boolean isSignedBy(JWK key) {
    try {
      if (key instanceof RSAKey rsa) {
        return rsa.size() >= MIN_RSA_BITS && passes(new RSASSAVerifier(rsa));
      }
      if (key instanceof ECKey ec) {
        return passes(new ECDSAVerifier(ec));
      }
      if (key instanceof OctetSequenceKey secret) {
        return passes(new MACVerifier(secret));
      }
      return key instanceof OctetKeyPair pair && isSignedWithEd25519(pair);
    } catch (JOSEException | GeneralSecurityException unusable) {
      return false;
    }
  }

  private boolean passes(JWSVerifier verifier) throws JOSEException {
    return verifier.supportedJWSAlgorithms().contains(header().getAlgorithm())
        && verifier.verify(header(), signed.getSigningInput(), signed.getSignature());
  }

  /** Nimbus would need Google's Tink for what the JDK can do. */
  private boolean isSignedWithEd25519(OctetKeyPair key) throws GeneralSecurityException {
    if (!JWSAlgorithm.Family.ED.contains(header().getAlgorithm())
        || !Curve.Ed25519.equals(key.getCurve())
        || header().getCriticalParams() != null) {
      return false;
    }
    byte[] encoded =
        HexFormat.of().parseHex(ED25519_PREFIX + HexFormat.of().formatHex(key.getDecodedX()));
    Signature signature = Signature.getInstance("Ed25519");
    signature.initVerify(
        KeyFactory.getInstance("Ed25519").generatePublic(new X509EncodedKeySpec(encoded)));
    signature.update(signed.getSigningInput());
    return signature.verify(signed.getSignature().decode());
  }

  private static Unauthenticated refusal(String reason) {
    return new Unauthenticated("The token " + reason);
  }
}
