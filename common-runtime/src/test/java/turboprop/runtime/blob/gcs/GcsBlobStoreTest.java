package turboprop.runtime.blob.gcs;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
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

class GcsBlobStoreTest extends BucketContract {
  private static @Nullable FakeGcs emulator;
  private GcsBlobStore store;

  @BeforeAll
  static void startServer(@TempDir Path folder) throws Exception {
    emulator = new FakeGcs(folder);
  }

  @AfterAll
  static void stopServer() {
    if (emulator != null) {
      emulator.close();
    }
  }

  @BeforeEach
  void open() {
    store = new GcsBlobStore(server().newBucket());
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
    return new GcsBlobStore(TestAccount.settings(server().endpoint, "missing"));
  }

  @Override
  protected PodTransfer podTransfer() {
    return new GcsProvider()
        .podTransfer(Map.of("STORAGE_EMULATOR_HOST", server().endpoint.getAuthority()));
  }

  @Test
  void aSignedUrlTakesAnUploadWhoseMd5IsThenKnown() throws Exception {
    UploadSigner signer = store.uploadSigner().orElseThrow();
    String uri = store.root() + "/uploads/a b.txt";
    ByteString md5 = Bodies.md5(copyFromUtf8("tide"));
    String url = await(signer.uploadUrl(uri, md5, Map.of(), Instant.now().plusSeconds(600))).url();
    assertThat(await(signer.md5Of(uri))).isEmpty();

    var put = HttpRequest.newBuilder(URI.create(url)).header("Content-MD5", Bodies.base64(md5));
    assertThat(send(put.PUT(BodyPublishers.ofString("tide"))).statusCode()).isEqualTo(200);

    assertThat(await(signer.md5Of(uri))).contains(md5);
  }

  private static FakeGcs server() {
    return Objects.requireNonNull(emulator);
  }
}
