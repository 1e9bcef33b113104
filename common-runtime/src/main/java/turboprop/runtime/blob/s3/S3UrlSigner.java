package turboprop.runtime.blob.s3;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import software.amazon.awssdk.awscore.presigner.PresignedRequest;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.presigner.S3Presigner;
import turboprop.runtime.blob.UrlSigner;

/** Presigns URLs, with which clients go straight to the S3 server. */
record S3UrlSigner(S3BlobStore store, String bucket, S3Presigner presigner) implements UrlSigner {
  /** The key that Flyte uses too, so each recognises the other's uploads. S3 lower-cases it. */
  private static final String MD5_METADATA = "flytecontentmd5";

  private static final String MD5_HEADER = "x-amz-meta-" + MD5_METADATA;

  @Override
  public Uni<String> uploadUrl(
      String uri, ByteString md5, Map<String, String> headers, Instant expiry) {
    var put = PutObjectRequest.builder().bucket(bucket).key(store.keyOf(uri));
    if (!md5.isEmpty()) {
      put.contentMD5(base64(md5));
    }
    if (headers.containsKey(MD5_HEADER)) {
      put.metadata(Map.of(MD5_METADATA, base64(md5)));
    }
    return sign(
        uri,
        () ->
            presigner.presignPutObject(
                to -> to.putObjectRequest(put.build()).signatureDuration(until(expiry))));
  }

  @Override
  public Uni<String> downloadUrl(String uri, Instant expiry) {
    var get = GetObjectRequest.builder().bucket(bucket).key(store.keyOf(uri));
    // Browsers must never render the object, whatever type it was uploaded with, because a proxy
    // could serve the bucket under the console's origin.
    get.responseContentType("application/octet-stream");
    return sign(
        uri,
        () ->
            presigner.presignGetObject(
                to -> to.getObjectRequest(get.build()).signatureDuration(until(expiry))));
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
    String stated = object.metadata().getOrDefault(MD5_METADATA, "");
    if (stated.matches("[A-Za-z0-9+/]{22}==")) {
      return ByteString.copyFrom(Base64.getDecoder().decode(stated));
    }
    String tag = Objects.requireNonNullElse(object.eTag(), "").replace("\"", "");
    return tag.matches("\\p{XDigit}{32}")
        ? ByteString.fromHex(tag)
        : ByteString.copyFromUtf8("unknown");
  }

  /** Off the event loop, because the credentials may have to be fetched. */
  private Uni<String> sign(String uri, Supplier<PresignedRequest> signing) {
    return store.run(
        "sign a URL for", uri, key -> Uni.createFrom().item(signing.get().url().toString()));
  }

  /** S3 counts whole seconds from the start of the second of signing, and at least one. */
  private static Duration until(Instant expiry) {
    return Duration.ofSeconds(
        Math.max(1, expiry.getEpochSecond() - Instant.now().getEpochSecond()));
  }

  private static String base64(ByteString bytes) {
    return Base64.getEncoder().encodeToString(bytes.toByteArray());
  }
}
