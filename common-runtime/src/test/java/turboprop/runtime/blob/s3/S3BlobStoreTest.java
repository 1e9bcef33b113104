package turboprop.runtime.blob.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Base64;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreContract;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.UrlSigner;

class S3BlobStoreTest extends BlobStoreContract {
  private static @Nullable Minio minio;
  private S3BlobStore store;

  @BeforeAll
  static void startServer(@TempDir Path folder) throws Exception {
    minio = new Minio(folder);
  }

  @AfterAll
  static void stopServer() {
    if (minio != null) {
      minio.close();
    }
  }

  @BeforeEach
  void open() {
    store = new S3BlobStore(server().newBucket());
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Override
  protected BlobStore store() {
    return store;
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "/", "//a", "/a//b", "/./a", "/a/.."})
  void refusesKeysThatServersReadDifferently(String suffix) {
    assertThat(store.contains(store.root() + suffix)).isFalse();
  }

  @Test
  void signedUrlsTakeOnlyThePromisedContentAndGiveItBack() throws Exception {
    UrlSigner signer = store.urlSigner().orElseThrow();
    String uri = store.root() + "/uploads/a b.txt";
    var md5 = ByteString.copyFrom(MessageDigest.getInstance("MD5").digest("tide".getBytes(UTF_8)));
    Instant expiry = Instant.now().plusSeconds(600);
    var headers = signer.md5Headers(md5);
    var put =
        HttpRequest.newBuilder(URI.create(await(signer.uploadUrl(uri, md5, headers, expiry))));
    put.header("Content-MD5", Base64.getEncoder().encodeToString(md5.toByteArray()));
    headers.forEach(put::header);

    assertThat(send(put.PUT(BodyPublishers.ofString("wave"))).statusCode()).isEqualTo(400);
    assertThat(await(signer.md5Of(uri))).isEmpty();
    assertThat(send(put.PUT(BodyPublishers.ofString("tide"))).statusCode()).isEqualTo(200);

    assertThat(await(signer.md5Of(uri))).contains(md5);
    var get = HttpRequest.newBuilder(URI.create(await(signer.downloadUrl(uri, expiry))));
    assertThat(send(get).body()).isEqualTo("tide");
  }

  @Test
  void aMissingBucketIsAnOutage() {
    assertEveryCallIsUnavailable(server().missingBucket(), "bucket does not exist");
  }

  @Test
  void refusedCredentialsAreAnOutage() {
    assertEveryCallIsUnavailable(server().wrongSecret(), "403");
  }

  private static void assertEveryCallIsUnavailable(S3Settings settings, String cause) {
    try (var broken = new S3BlobStore(settings)) {
      String uri = broken.root() + "/a";
      for (var call : everyRequest(broken, uri)) {
        assertThatThrownBy(() -> await(call))
            .isInstanceOf(BlobStoreUnavailable.class)
            .hasMessageContainingAll(uri, cause);
      }
    }
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .build()
        .send(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  private static Minio server() {
    return Objects.requireNonNull(minio);
  }
}
