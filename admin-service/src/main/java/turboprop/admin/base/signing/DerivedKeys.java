package turboprop.admin.base.signing;

import java.util.Optional;

/** Keys that are the same on every replica, and tell nothing about each other. */
public interface DerivedKeys {
  /** A key of 32 bytes. */
  byte[] derive(String purpose);

  /** Keys that also depend on a key file's content, so that changing the file changes them. */
  default DerivedKeys mixedWith(Optional<String> secret) {
    return purpose -> derive(secret.map(text -> purpose + "\n" + text).orElse(purpose));
  }
}
