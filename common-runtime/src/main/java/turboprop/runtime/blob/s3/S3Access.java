package turboprop.runtime.blob.s3;

import java.net.URI;
import java.util.Optional;

/**
 * The address and credentials for a bucket. It uses no SDK class, so reading settings loads none.
 *
 * @param endpoint empty for AWS itself
 * @param region empty if neither the settings nor the environment name one
 * @param pathStyle whether the bucket is named in the path, and not in the host
 * @param keys empty for the credentials that the environment provides
 */
record S3Access(
    Optional<URI> endpoint, Optional<String> region, boolean pathStyle, Optional<Keys> keys) {

  boolean asksForRegion() {
    return endpoint.isEmpty() || region.isEmpty();
  }

  record Keys(String id, String secret, Optional<String> sessionToken) {
    /** Leaves out the secrets. */
    @Override
    public String toString() {
      return id;
    }
  }
}
