package turboprop.runtime.blob.s3;

import static turboprop.runtime.blob.bucket.Bodies.MD5_METADATA;
import static turboprop.runtime.blob.bucket.Bodies.base64;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.AwsRequestOverrideConfiguration;
import software.amazon.awssdk.awscore.presigner.PresignedRequest;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.blob.ExpiringUrl;
import turboprop.runtime.blob.UploadSigner;
import turboprop.runtime.blob.bucket.Bodies;

/** Presigns URLs, with which clients go straight to the S3 server. */
record S3UrlSigner(S3BlobStore store, String bucket, S3Connection connection)
    implements DownloadSigner, UploadSigner {
  private static final String MD5_HEADER = "x-amz-meta-" + MD5_METADATA;

  /** The shortest session that AWS issues. It is assumed of a token that states no expiry. */
  private static final Duration SHORTEST_SESSION = Duration.ofMinutes(15);

  private interface Presigning {
    PresignedRequest sign(String key, AwsRequestOverrideConfiguration signer, Duration lifetime);
  }

  @Override
  public Uni<ExpiringUrl> uploadUrl(
      String uri, ByteString md5, Map<String, String> headers, Instant expiry) {
    return sign(
        uri,
        expiry,
        (key, signer, lifetime) -> {
          var put =
              PutObjectRequest.builder().bucket(bucket).key(key).overrideConfiguration(signer);
          if (!md5.isEmpty()) {
            put.contentMD5(base64(md5));
          }
          if (headers.containsKey(MD5_HEADER)) {
            put.metadata(Map.of(MD5_METADATA, base64(md5)));
          }
          return connection
              .presigner()
              .presignPutObject(to -> to.putObjectRequest(put.build()).signatureDuration(lifetime));
        });
  }

  @Override
  public Uni<ExpiringUrl> downloadUrl(String uri, Instant expiry) {
    return sign(
        uri,
        expiry,
        (key, signer, lifetime) -> {
          var get =
              GetObjectRequest.builder().bucket(bucket).key(key).overrideConfiguration(signer);
          // Browsers must never render the object, whatever type it was uploaded with, because a
          // proxy could serve the bucket under the console's origin.
          get.responseContentType("application/octet-stream");
          return connection
              .presigner()
              .presignGetObject(to -> to.getObjectRequest(get.build()).signatureDuration(lifetime));
        });
  }

  @Override
  public Map<String, String> md5Headers(ByteString md5) {
    return md5.isEmpty() ? Map.of() : Map.of(MD5_HEADER, base64(md5));
  }

  @Override
  public Uni<Optional<ByteString>> md5Of(String uri) {
    return store.describe(uri).map(found -> found.map(S3UrlSigner::md5In));
  }

  /** An ETag is the MD5 only for an object uploaded in one part, without its own encryption key. */
  private static ByteString md5In(HeadObjectResponse object) {
    String tag = Objects.requireNonNullElse(object.eTag(), "").replace("\"", "");
    return Bodies.statedMd5(object.metadata())
        .orElse(tag.matches("\\p{XDigit}{32}") ? ByteString.fromHex(tag) : Bodies.UNKNOWN_MD5);
  }

  /** Off the event loop, because the credentials may have to be fetched. */
  private Uni<ExpiringUrl> sign(String uri, Instant asked, Presigning presigning) {
    return store.run(
        "sign a URL for", uri, key -> Uni.createFrom().item(signNow(key, asked, presigning)));
  }

  /** A URL stops working when its credentials expire, so it is signed for no longer than that. */
  private ExpiringUrl signNow(String key, Instant asked, Presigning presigning) {
    AwsCredentials credentials = connection.signingCredentials();
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    Instant expiry = expiryOf(credentials, now).filter(asked::isAfter).orElse(asked);
    var signer =
        AwsRequestOverrideConfiguration.builder()
            .credentialsProvider(StaticCredentialsProvider.create(credentials))
            .build();
    // S3 counts whole seconds from the start of the second of signing, and at least one.
    var lifetime = Duration.ofSeconds(Math.max(1, expiry.getEpochSecond() - now.getEpochSecond()));
    return new ExpiringUrl(presigning.sign(key, signer, lifetime).url().toString(), expiry);
  }

  private static Optional<Instant> expiryOf(AwsCredentials credentials, Instant now) {
    return credentials instanceof AwsSessionCredentials session
        ? session.expirationTime().or(() -> Optional.of(now.plus(SHORTEST_SESSION)))
        : Optional.empty();
  }
}
