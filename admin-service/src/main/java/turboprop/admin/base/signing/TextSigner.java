package turboprop.admin.base.signing;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.security.MessageDigest;
import java.util.Base64;
import java.util.Optional;

/** Makes secrets that need no storage: a text, a dot, and its signature for one purpose. */
public final class TextSigner {
  private final DerivedKeys keys;
  private final String purpose;

  public TextSigner(DerivedKeys keys, String purpose) {
    this.keys = keys;
    this.purpose = purpose;
  }

  public String sign(String text) {
    byte[] signature = Hashing.hmacSha256(keys.derive(purpose)).hashString(text, UTF_8).asBytes();
    return text + "." + Base64.getUrlEncoder().withoutPadding().encodeToString(signature);
  }

  /** The text, if it was signed for this purpose. */
  public Optional<String> open(String signed) {
    String text = signed.substring(0, Math.max(0, signed.lastIndexOf('.')));
    boolean matches = MessageDigest.isEqual(sign(text).getBytes(UTF_8), signed.getBytes(UTF_8));
    return matches ? Optional.of(text) : Optional.empty();
  }
}
