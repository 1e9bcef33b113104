package turboprop.runtime.blob.gcs;

import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The address and credentials for a bucket. It uses no class of Google's client.
 *
 * @param key the text of a service account's key, or empty for Google's default credentials
 * @param isAnonymous whether requests go without a token
 */
record GcsAccess(
    URI endpoint,
    Optional<String> key,
    Optional<String> project,
    List<String> scopes,
    boolean isAnonymous) {
  static final URI GOOGLE = URI.create("https://storage.googleapis.com");
  static final List<String> DEFAULT_SCOPES =
      List.of("https://www.googleapis.com/auth/cloud-platform");

  /** Without TLS anybody on the way could use a token, so none is fetched or sent. */
  GcsAccess(URI endpoint, Optional<String> key, Optional<String> project, List<String> scopes) {
    this(endpoint, key, project, scopes, endpoint.getScheme().equals("http"));
  }

  /** What gcsfs, and so flytekit, does with these variables. */
  static GcsAccess ofTask(Map<String, String> environment) {
    String emulator = environment.getOrDefault("STORAGE_EMULATOR_HOST", "").replaceFirst("/+$", "");
    URI endpoint =
        emulator.isEmpty()
            ? GOOGLE
            : URI.create(emulator.contains("://") ? emulator : "http://" + emulator);
    return new GcsAccess(endpoint, Optional.empty(), Optional.empty(), DEFAULT_SCOPES);
  }

  /** Leaves out the key. */
  @Override
  public String toString() {
    return endpoint.toString();
  }
}
