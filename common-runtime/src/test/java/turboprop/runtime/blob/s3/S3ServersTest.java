package turboprop.runtime.blob.s3;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.ExpiringUrl;
import turboprop.runtime.blob.MockServer;
import turboprop.runtime.blob.bucket.Bodies;

/** What AWS and other servers do, and MinIO does not. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class S3ServersTest {
  private static final String URI_OF_A = "s3://bucket/a";
  private static final Optional<String> REGION = Optional.of("us-east-1");

  @Test
  void theRegionIsTakenFromARedirectAndAskedForAgainAfterAnOutage() {
    var isAway = new AtomicBoolean(true);
    var questions = new AtomicInteger();
    try (var server =
            new MockServer(
                request -> {
                  if (isAway.get()) {
                    request.response().setStatusCode(503).end();
                  } else if (request.getHeader("Authorization").contains("/ap-south-1/s3/")) {
                    request.response().end("found");
                  } else {
                    questions.incrementAndGet();
                    request
                        .response()
                        .setStatusCode(301)
                        .putHeader("x-amz-bucket-region", "ap-south-1")
                        .end();
                  }
                });
        var store = new S3BlobStore(settings(server, Optional.empty()))) {
      assertThatThrownBy(() -> await(store.read(URI_OF_A)))
          .isInstanceOf(BlobStoreUnavailable.class)
          .hasMessageContaining("cannot find the bucket's region");
      isAway.set(false);

      assertThat(await(Uni.join().all(store.read(URI_OF_A), store.read(URI_OF_A)).andFailFast()))
          .containsOnly(copyFromUtf8("found"));
      assertThat(sign(store, Instant.now().plusSeconds(60)).url()).contains("ap-south-1");
      assertThat(questions).hasValue(1);
    }
  }

  @Test
  void aRequestToDeleteCarriesItsMd5() {
    var deleted = new CopyOnWriteArrayList<String>();
    String listing = "<ListBucketResult><Contents><Key>a/b</Key></Contents></ListBucketResult>";
    try (var server =
            new MockServer(
                request ->
                    request.bodyHandler(
                        body -> {
                          String md5 =
                              Bodies.base64(Bodies.md5(ByteString.copyFrom(body.getBytes())));
                          if (!request.params().contains("delete")) {
                            request.response().end(listing);
                          } else if (md5.equals(request.getHeader("Content-MD5"))) {
                            deleted.add(body.toString());
                            request.response().end("<DeleteResult/>");
                          } else {
                            request.response().setStatusCode(400).end();
                          }
                        }));
        var store = new S3BlobStore(settings(server, REGION))) {
      await(store.deleteUnder(URI_OF_A, path -> false));
      assertThat(deleted).singleElement().asString().contains("<Key>a/b</Key>");
    }
  }

  @Test
  void aUrlExpiresWithItsCredentialsAndSaysSo() {
    Instant end = Instant.now().plusSeconds(600).truncatedTo(ChronoUnit.SECONDS);
    var session =
        AwsSessionCredentials.builder().accessKeyId("id").secretAccessKey("s").sessionToken("t");

    assertThat(expiryOfUrl(session.build(), end.plusSeconds(7200))).isBefore(end.plusSeconds(3600));
    session.expirationTime(end);
    assertThat(expiryOfUrl(session.build(), end.plusSeconds(3600))).isEqualTo(end);
    assertThat(expiryOfUrl(session.build(), end.minusSeconds(60))).isEqualTo(end.minusSeconds(60));
    assertThat(expiryOfUrl(AwsBasicCredentials.create("id", "s"), end.plusSeconds(7200)))
        .isEqualTo(end.plusSeconds(7200));
  }

  /** The expiry in the answer, once it is seen to match the URL's own lifetime. */
  private static Instant expiryOfUrl(AwsCredentials credentials, Instant asked) {
    try (var server = new MockServer(request -> request.response().setStatusCode(500).end());
        var store = new S3BlobStore(settings(server, REGION), access -> () -> credentials)) {
      long before = Instant.now().getEpochSecond();
      ExpiringUrl signed = sign(store, asked);
      long lifetime = Long.parseLong(signed.url().replaceFirst(".*X-Amz-Expires=(\\d+).*", "$1"));
      assertThat(signed.expiry().getEpochSecond() - lifetime)
          .isBetween(before, Instant.now().getEpochSecond());
      return signed.expiry();
    }
  }

  private static ExpiringUrl sign(BlobStore store, Instant expiry) {
    return await(store.downloadSigner().orElseThrow().downloadUrl(URI_OF_A, expiry));
  }

  private static S3Settings settings(MockServer server, Optional<String> region) {
    var keys = new S3Access.Keys("id", "secret", Optional.empty());
    var access = new S3Access(Optional.of(server.url()), region, true, Optional.of(keys));
    return new S3Settings("bucket", access, access);
  }

  private static <T> T await(Uni<T> work) {
    return work.await().indefinitely();
  }
}
