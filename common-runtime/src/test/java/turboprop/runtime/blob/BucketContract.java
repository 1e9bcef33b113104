package turboprop.runtime.blob;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.runtime.blob.bucket.BucketStore;

/** What every kind of store that has a server promises as well. */
public abstract class BucketContract extends BlobStoreContract {
  protected abstract BucketStore missingBucket();

  /** With the variables of a task that may use {@link #store}. */
  protected abstract PodTransfer podTransfer();

  @ParameterizedTest
  @ValueSource(strings = {"", "/", "//a", "/a//b", "/./a", "/a/.."})
  void refusesKeysThatServersReadDifferently(String suffix) {
    assertThat(store().contains(store().root() + suffix)).isFalse();
  }

  @Test
  void aMissingBucketIsAnOutage() {
    assertEveryCallIsUnavailable(missingBucket(), "404");
  }

  @Test
  void aSignedUrlGivesTheObject() throws Exception {
    String uri = store().root() + "/uploads/é a+b%20.txt";
    await(store().write(uri, copyFromUtf8("tide")));
    Instant expiry = Instant.now().plusSeconds(600);

    ExpiringUrl signed = await(store().downloadSigner().orElseThrow().downloadUrl(uri, expiry));

    assertThat(signed.expiry()).isEqualTo(expiry);
    assertThat(get(signed.url()).body()).isEqualTo("tide");
  }

  @Test
  void aPodCopiesFilesBothWays(@TempDir Path folder) throws IOException {
    PodTransfer pod = podTransfer();
    String prefix = store().root() + "/raw";
    byte[] large = new byte[9_000_001];
    new Random(1).nextBytes(large);
    pod.upload(Files.write(folder.resolve("large"), large), prefix + "/a b/large");
    pod.upload(Files.createFile(folder.resolve("empty")), prefix + "/empty");
    pod.write(prefix + "/small", "old".getBytes(UTF_8));
    pod.upload(Files.writeString(folder.resolve("small"), "new"), prefix + "/small");
    pod.write(prefix + "2/other", new byte[0]);

    assertThat(pod.list(prefix)).containsExactly("a b/large", "empty", "small");
    for (String name : pod.list(prefix)) {
      Path copy = folder.resolve("copies").resolve(name);
      pod.download(prefix + "/" + name, copy);
      assertThat(Files.mismatch(copy, folder.resolve(copy.getFileName()))).isNegative();
    }
    assertThatThrownBy(() -> pod.open(prefix + "/absent")).isInstanceOf(NoSuchFileException.class);
  }

  protected static void assertEveryCallIsUnavailable(BucketStore broken, String cause) {
    try (broken) {
      String uri = broken.root() + "/a";
      for (var call : everyRequest(broken, uri)) {
        assertThatThrownBy(() -> await(call))
            .isInstanceOf(BlobStoreUnavailable.class)
            .hasMessageContainingAll(uri, cause);
      }
    }
  }

  protected static HttpResponse<String> get(String url) throws Exception {
    return send(HttpRequest.newBuilder(URI.create(url)));
  }

  protected static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .proxy(HttpClient.Builder.NO_PROXY)
        .build()
        .send(request.build(), HttpResponse.BodyHandlers.ofString());
  }
}
