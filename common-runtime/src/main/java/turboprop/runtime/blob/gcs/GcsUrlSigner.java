package turboprop.runtime.blob.gcs;

import static turboprop.runtime.blob.bucket.Bodies.base64;

import com.google.auth.ServiceAccountSigner;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.cloud.storage.BlobInfo;
import com.google.cloud.storage.HttpMethod;
import com.google.cloud.storage.Storage.SignUrlOption;
import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.net.URL;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.blob.ExpiringUrl;
import turboprop.runtime.blob.UploadSigner;
import turboprop.runtime.blob.bucket.Bodies;

/** Signs URLs with version 4: by the service account's key or, without one, by asking Google. */
record GcsUrlSigner(GcsBlobStore store, String bucket, GcsConnection connection)
    implements DownloadSigner, UploadSigner {
  private static final String MD5_HEADER = "x-goog-meta-" + Bodies.MD5_METADATA;

  /** Google rotates the keys that it signs with, and promises a signature only this long. */
  private static final Duration MANAGED_KEY_LIFETIME = Duration.ofHours(12);

  @Override
  public Uni<ExpiringUrl> uploadUrl(
      String uri, ByteString md5, Map<String, String> headers, Instant expiry) {
    Map<String, String> required = new HashMap<>(headers);
    if (!md5.isEmpty()) {
      required.put("content-md5", base64(md5));
    }
    return sign(uri, HttpMethod.PUT, SignUrlOption.withExtHeaders(required), expiry);
  }

  /** As with S3, browsers must never render the object, whatever type it was uploaded with. */
  @Override
  public Uni<ExpiringUrl> downloadUrl(String uri, Instant expiry) {
    var asBytes = Map.of("response-content-type", "application/octet-stream");
    return sign(uri, HttpMethod.GET, SignUrlOption.withQueryParams(asBytes), expiry);
  }

  @Override
  public Map<String, String> md5Headers(ByteString md5) {
    return md5.isEmpty() ? Map.of() : Map.of(MD5_HEADER, base64(md5));
  }

  @Override
  public Uni<Optional<ByteString>> md5Of(String uri) {
    return store.md5Of(uri);
  }

  static Instant expiryWith(ServiceAccountSigner signer, Instant asked, Instant now) {
    Instant limit = now.plus(MANAGED_KEY_LIFETIME);
    return signer instanceof ServiceAccountCredentials || asked.isBefore(limit) ? asked : limit;
  }

  private Uni<ExpiringUrl> sign(String uri, HttpMethod method, SignUrlOption terms, Instant asked) {
    return store.call("sign a URL for", uri, key -> signNow(key, method, terms, asked));
  }

  private ExpiringUrl signNow(String key, HttpMethod method, SignUrlOption terms, Instant asked) {
    if (!(connection.credentials() instanceof ServiceAccountSigner signer)) {
      throw new IllegalStateException(
          "admin's Google credentials cannot sign, as they are not those of a service account");
    }
    var storage = connection.storage();
    Instant now = Instant.now();
    Instant expiry = expiryWith(signer, asked, now);
    URL url =
        storage.signUrl(
            BlobInfo.newBuilder(bucket, key).build(),
            Math.max(1, expiry.getEpochSecond() - now.getEpochSecond()),
            TimeUnit.SECONDS,
            SignUrlOption.withV4Signature(),
            SignUrlOption.signWith(signer),
            SignUrlOption.withHostName(connection.access().endpoint().toString()),
            SignUrlOption.httpMethod(method),
            terms);
    return new ExpiringUrl(url.toString(), expiry);
  }
}
