package turboprop.admin.testing;

import com.google.common.hash.Hashing;
import java.nio.charset.StandardCharsets;
import turboprop.admin.base.signing.DerivedKeys;

/** The keys of the installation with this name. */
public record TestKeys(String installation) implements DerivedKeys {
  @Override
  public byte[] derive(String purpose) {
    return Hashing.sha256().hashString(installation + purpose, StandardCharsets.UTF_8).asBytes();
  }
}
