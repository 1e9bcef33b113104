package turboprop.runtime.blob.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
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

  private static Minio server() {
    return Objects.requireNonNull(minio);
  }
}
