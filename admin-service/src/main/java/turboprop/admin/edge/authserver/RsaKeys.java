package turboprop.admin.edge.authserver;

import com.google.common.primitives.Bytes;
import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.RSAKey;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.interfaces.RSAPrivateCrtKey;
import java.security.interfaces.RSAPublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.security.spec.RSAPublicKeySpec;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads an RSA private key from PEM: PKCS#1, which Flyte writes, or PKCS#8. */
final class RsaKeys {
  private static final int MIN_BITS = 2048;
  private static final Pattern PEM =
      Pattern.compile("-----BEGIN (RSA )?PRIVATE KEY-----([A-Za-z0-9+/=\\s]+)-----END");

  /** PKCS#8's version, and the identifier of RSA. */
  private static final byte[] PKCS8_HEAD =
      HexFormat.of().parseHex("020100300d06092a864886f70d0101010500");

  private static final int OCTET_STRING = 0x04;
  private static final int SEQUENCE = 0x30;
  private static final int TWO_BYTES_OF_LENGTH = 0x82;

  private RsaKeys() {}

  /** Empty unless the text holds an unencrypted key of at least 2,048 bits. */
  static Optional<RSAKey> parse(String text) {
    Matcher pem = PEM.matcher(text);
    if (!pem.find()) {
      return Optional.empty();
    }
    try {
      byte[] der = Base64.getMimeDecoder().decode(pem.group(2));
      KeyFactory rsa = KeyFactory.getInstance("RSA");
      var spec = new PKCS8EncodedKeySpec(pem.group(1) == null ? der : asPkcs8(der));
      if (!(rsa.generatePrivate(spec) instanceof RSAPrivateCrtKey key)
          || key.getModulus().bitLength() < MIN_BITS) {
        return Optional.empty();
      }
      var open =
          (RSAPublicKey)
              rsa.generatePublic(new RSAPublicKeySpec(key.getModulus(), key.getPublicExponent()));
      return Optional.of(
          new RSAKey.Builder(open)
              .privateKey(key)
              .keyUse(KeyUse.SIGNATURE)
              .algorithm(JWSAlgorithm.RS256)
              .keyIDFromThumbprint()
              .build());
    } catch (GeneralSecurityException | JOSEException | IllegalArgumentException notAKey) {
      return Optional.empty();
    }
  }

  /** The JDK reads only PKCS#8, which is PKCS#1 in an envelope. That saves us Bouncy Castle. */
  private static byte[] asPkcs8(byte[] pkcs1) {
    return element(SEQUENCE, Bytes.concat(PKCS8_HEAD, element(OCTET_STRING, pkcs1)));
  }

  private static byte[] element(int tag, byte[] content) {
    byte[] head = {
      (byte) tag, (byte) TWO_BYTES_OF_LENGTH, (byte) (content.length >> 8), (byte) content.length
    };
    return Bytes.concat(head, content);
  }
}
