package turboprop.runtime.blob.azure;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.azure.core.util.BinaryData;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BucketContract;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.UploadRelay;
import turboprop.runtime.blob.bucket.Bodies;
import turboprop.runtime.blob.bucket.BucketStore;

class AzureBlobStoreTest extends BucketContract {
  private static @Nullable Azurite azurite;
  private AzureSettings settings;
  private AzureBlobStore store;

  @BeforeAll
  static void startServer(@TempDir Path folder) throws Exception {
    azurite = new Azurite(folder);
  }

  @AfterAll
  static void stopServer() {
    if (azurite != null) {
      azurite.close();
    }
  }

  @BeforeEach
  void open() {
    settings = server().newContainer();
    store = AzureBlobStore.open(settings);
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
    return AzureBlobStore.open(server().missingContainer());
  }

  @Override
  protected PodTransfer podTransfer() {
    return new AzureProvider().podTransfer(server().taskVariables());
  }

  @Test
  void refusedCredentialsAreAnOutage() {
    var wrongKey = server().settings(settings.container(), Optional.of("d3Jvbmc="));
    assertEveryCallIsUnavailable(AzureBlobStore.open(wrongKey), "403");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "abfss://%s",
        "abfss://%s@tests.dfs.core.windows.net",
        "abfs://%s@tests.blob.core.windows.net"
      })
  void everyFormOfUriNamesTheSameBlob(String form) throws IOException {
    String prefix = form.formatted(settings.container()) + "/spark";
    await(store.write(store.root() + "/spark/a", copyFromUtf8("tide")));

    assertThat(await(store.read(prefix + "/a")).toStringUtf8()).isEqualTo("tide");
    assertThat(podTransfer().list(prefix)).containsExactly("a");
    await(store.deleteUnder(prefix, path -> false));
    assertThat(await(store.hasAnyUnder(store.root() + "/spark"))).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "abfss://%s@other.dfs.core.windows.net/a",
        "abfss://%s@tests.dfs.core.chinacloudapi.cn/a",
        "abfs://%s/a/..\\..\\b",
        "abfs://%s/a/.../b"
      })
  void anotherAccountAndNamesThatAzureChangesAreOutside(String form) {
    assertThat(store.contains(form.formatted(settings.container()))).isFalse();
  }

  /**
   * The emulator has no hierarchical namespace, so the folders are made here as Azure shows them.
   */
  @Test
  void aFolderOfAHierarchicalNamespaceIsNoObjectAndIsDeletedToo() {
    var container =
        AzureClients.client(settings.own()).getBlobContainerClient(settings.container());
    for (String folder : List.of("e/a", "e/a/0", "e/b")) {
      container.getBlobClient(folder).upload(BinaryData.fromString(""));
      container.getBlobClient(folder).setMetadata(Map.of("hdi_isfolder", "true"));
    }
    String prefix = store.root() + "/e";
    assertThat(await(store.find(prefix + "/a"))).isEmpty();
    assertThatThrownBy(() -> await(store.read(prefix + "/a"))).isInstanceOf(BlobNotFound.class);
    assertThat(await(store.hasAnyUnder(prefix))).isFalse();
    await(store.write(prefix + "/a/0/x", ByteString.EMPTY));
    await(store.write(prefix + "/b/x", ByteString.EMPTY));

    await(store.copyUnder(prefix + "/a", store.root() + "/copy"));
    await(store.deleteUnder(prefix, path -> path.matches("b(/.*)?")));

    assertThat(container.listBlobs())
        .map(blob -> blob.getName())
        .containsExactly("copy/0/x", "e/b", "e/b/x");
  }

  @Test
  void aSignedUrlOnlyReadsOneBlobAsBytesUntilItExpires() throws Exception {
    await(store.write(store.root() + "/one", copyFromUtf8("1")));
    await(store.write(store.root() + "/two", copyFromUtf8("2")));
    var signer = store.downloadSigner().orElseThrow();
    String url =
        await(signer.downloadUrl(store.root() + "/one", Instant.now().plusSeconds(600))).url();
    String expired =
        await(signer.downloadUrl(store.root() + "/one", Instant.now().minusSeconds(1))).url();

    assertThat(get(url).headers().firstValue("Content-Type")).contains("application/octet-stream");
    assertThat(get(url.replace("/one?", "/two?")).statusCode()).isEqualTo(403);
    assertThat(get(expired).statusCode()).isEqualTo(403);
    assertThat(send(HttpRequest.newBuilder(URI.create(url)).DELETE()).statusCode()).isEqualTo(403);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 4_500_003})
  void aRelayedUploadAppearsWholeAndIsNeverReplaced(int size) {
    UploadRelay relay = store.uploadRelay().orElseThrow();
    String uri = store.root() + "/uploads/a b";
    byte[] bytes = new byte[size];
    new Random(1).nextBytes(bytes);
    ByteString content = ByteString.copyFrom(bytes);
    ByteString other = copyFromUtf8("other");
    var first = await(relay.begin(uri));
    var same = await(relay.begin(uri));
    var rival = await(relay.begin(uri));
    await(first.append(content.substring(0, size / 2)));
    await(rival.append(other));
    await(same.append(content));
    await(first.append(content.substring(size / 2)));
    assertThat(await(store.find(uri))).isEmpty();

    assertThat(await(first.publish(Bodies.md5(content)))).isTrue();
    assertThat(await(same.publish(Bodies.md5(content)))).isTrue();
    assertThat(await(rival.publish(Bodies.md5(other)))).isFalse();
    assertThat(await(await(relay.begin(uri)).publish(Bodies.md5(other)))).isFalse();
    assertThat(await(await(relay.begin(uri)).publish(Bodies.md5(content)))).isTrue();

    assertThat(await(store.read(uri)).equals(content)).isTrue();
    assertThat(await(relay.md5Of(uri))).contains(Bodies.md5(content));
  }

  private static Azurite server() {
    return Objects.requireNonNull(azurite);
  }
}
