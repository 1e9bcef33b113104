package turboprop.runtime.blob.s3;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BucketContract;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.UploadSigner;
import turboprop.runtime.blob.bucket.Bodies;
import turboprop.runtime.blob.bucket.BucketStore;

class S3BlobStoreTest extends BucketContract {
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

  @Override
  protected BucketStore missingBucket() {
    return new S3BlobStore(server().missingBucket());
  }

  @Override
  protected PodTransfer podTransfer() {
    return new S3Provider().podTransfer(server().taskVariables());
  }

  @Test
  void signedUrlsTakeOnlyThePromisedContent() throws Exception {
    UploadSigner signer = store.uploadSigner().orElseThrow();
    String uri = store.root() + "/uploads/a b.txt";
    var md5 = ByteString.copyFrom(MessageDigest.getInstance("MD5").digest("tide".getBytes(UTF_8)));
    var headers = signer.md5Headers(md5);
    String url = await(signer.uploadUrl(uri, md5, headers, Instant.now().plusSeconds(600))).url();
    var put = HttpRequest.newBuilder(URI.create(url)).header("Content-MD5", Bodies.base64(md5));
    headers.forEach(put::header);

    assertThat(send(put.PUT(BodyPublishers.ofString("wave"))).statusCode()).isEqualTo(400);
    assertThat(await(signer.md5Of(uri))).isEmpty();
    assertThat(send(put.PUT(BodyPublishers.ofString("tide"))).statusCode()).isEqualTo(200);

    assertThat(await(signer.md5Of(uri))).contains(md5);
    assertThat(await(store.read(uri)).toStringUtf8()).isEqualTo("tide");
  }

  @Test
  void refusedCredentialsAreAnOutage() {
    assertEveryCallIsUnavailable(new S3BlobStore(server().wrongSecret()), "403");
  }

  private static Minio server() {
    return Objects.requireNonNull(minio);
  }
}
