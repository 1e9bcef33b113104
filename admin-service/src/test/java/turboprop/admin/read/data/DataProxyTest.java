package turboprop.admin.read.data;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static turboprop.admin.catalog.registry.Specs.DOMAIN;
import static turboprop.admin.testing.AdminClient.refused;

import com.google.protobuf.ByteString;
import flyteidl.service.CreateDownloadLocationRequest;
import flyteidl.service.CreateUploadLocationRequest;
import flyteidl.service.CreateUploadLocationResponse;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.runtime.blob.BlobStore;
import turboprop.workflow.Times;

@QuarkusTest
class DataProxyTest {
  private static final byte[] HELLO = "hello".getBytes(UTF_8);
  private static final int LIMIT = 32 << 20;

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @Inject AdminClient client;
  @Inject BlobStore store;
  private String project;

  @BeforeEach
  void newProject() {
    project = client.newProject();
  }

  @Test
  void whatIsPutComesBackFromAPathNamedByItsContent() throws Exception {
    var request = upload("my file+é%20?.txt").setContentMd5(md5(HELLO));
    var location = locate(request);

    assertThat(location.getNativeUrl())
        .isEqualTo(
            store.root()
                + "/uploads/"
                + project
                + "/development/LVAUAKV4JMVHNOLRTWIRAF6FSI======/my file+é%20?.txt");
    assertThat(location.getSignedUrl()).startsWith("http://127.0.0.1:" + client.port() + "/blobs/");
    assertThat(put(location.getSignedUrl(), HELLO)).isEqualTo(200);
    assertThat(put(locate(request).getSignedUrl(), HELLO)).isEqualTo(200);
    assertThat(get(downloadUrl(location.getNativeUrl())).body()).isEqualTo(HELLO);
  }

  @Test
  void aStreamIsTakenUpToTheLimitAndNoFurther() throws Exception {
    byte[] large = new byte[LIMIT + 1];
    new Random(1).nextBytes(large);
    var location = locate(upload("large").setFilenameRoot("streamed"));

    assertThat(put(location.getSignedUrl(), large)).isEqualTo(413);
    assertThat(
            put(
                location.getSignedUrl(),
                BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large))))
        .isEqualTo(413);
    assertThat(Path.of(location.getNativeUrl())).doesNotExist();
    assertThat(
            put(
                location.getSignedUrl(),
                BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large, 0, LIMIT))))
        .isEqualTo(200);
    assertThat(
            ByteString.copyFrom(get(downloadUrl(location.getNativeUrl())).body())
                .equals(ByteString.copyFrom(large, 0, LIMIT)))
        .isTrue();
  }

  @Test
  void anEmptyFileIsAnObjectToo() throws Exception {
    var location = locate(upload("empty").setContentMd5(md5(new byte[0])));

    assertThat(put(location.getSignedUrl(), new byte[0])).isEqualTo(200);
    assertThat(get(downloadUrl(location.getNativeUrl())).body()).isEmpty();
  }

  @Test
  void anUploadThatIsCutOffLeavesNothing() throws Exception {
    var location = locate(upload("cut").setFilenameRoot("cut"));
    var url = URI.create(location.getSignedUrl());
    Path drafts = Path.of(store.root(), ".incoming");

    try (var socket = new Socket(InetAddress.getLoopbackAddress(), client.port())) {
      String head =
          "PUT %s?%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nten bytes.";
      socket
          .getOutputStream()
          .write(head.formatted(url.getRawPath(), url.getRawQuery()).getBytes(UTF_8));
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> assertThat(drafts).isNotEmptyDirectory());
    }

    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(drafts).isEmptyDirectory());
    assertThat(Path.of(location.getNativeUrl())).doesNotExist();
  }

  @Test
  void otherContentIsRefusedAndReplacesNothing() throws Exception {
    byte[] other = "other".getBytes(UTF_8);
    var named = upload("a.txt").setFilenameRoot("folder");
    var unbound = locate(named);
    var bound = locate(named.setContentMd5(md5(HELLO)));

    assertThat(put(bound.getSignedUrl(), other)).isEqualTo(400);
    assertThat(Path.of(bound.getNativeUrl())).doesNotExist();
    assertThat(put(bound.getSignedUrl(), HELLO)).isEqualTo(200);
    assertThat(put(unbound.getSignedUrl(), other)).isEqualTo(409);
    assertThat(locate(named).getNativeUrl()).isEqualTo(bound.getNativeUrl());
    refused(ALREADY_EXISTS, () -> locate(named.setContentMd5(md5(other))));
    assertThat(Path.of(bound.getNativeUrl())).hasBinaryContent(HELLO);
  }

  @Test
  void aChangedUrlIsRefused() throws Exception {
    var location = locate(upload("a.txt").setContentMd5(md5(HELLO)));
    String url = location.getSignedUrl();

    for (String changed :
        List.of(
            url.replace("a.txt", "b.txt"),
            url.replace("expires=", "expires=9"),
            url.replaceAll("&md5=\\w+", ""),
            url.replaceAll("&signature=\\w+", ""),
            url.replaceAll("\\?.*", ""),
            downloadUrl(location.getNativeUrl()))) {
      assertThat(put(changed, HELLO)).as(changed).isEqualTo(403);
    }
    assertThat(get(url).statusCode()).isEqualTo(403);
    assertThat(get(downloadUrl(location.getNativeUrl())).statusCode()).isEqualTo(404);
  }

  @Test
  void aDownloadUrlHasNoQueryAndCannotBeChanged() throws Exception {
    var location = locate(upload("a.txt").setContentMd5(md5(HELLO)));
    assertThat(put(location.getSignedUrl(), HELLO)).isEqualTo(200);
    String url = downloadUrl(location.getNativeUrl());

    assertThat(url).doesNotContain("?");
    assertThat(get(url).statusCode()).isEqualTo(200);
    assertThat(get(url.replace("a.txt", "b.txt")).statusCode()).isEqualTo(403);
    assertThat(get(url.replace("/blobs/", "/blobs/9")).statusCode()).isEqualTo(403);
    assertThat(get(url.replaceFirst("/blobs/\\w+/\\w+", "/blobs")).statusCode()).isEqualTo(403);
  }

  @Test
  void aUrlExpires() {
    var request =
        upload("a.txt").setContentMd5(md5(HELLO)).setExpiresIn(Times.proto(Duration.ofSeconds(1)));
    String url = locate(request).getSignedUrl();

    await().atMost(Duration.ofMinutes(1)).until(() -> put(url, HELLO) == 403);
    refused(INVALID_ARGUMENT, () -> locate(request.setExpiresIn(Times.proto(Duration.ofHours(2)))))
        .contains("3600");
  }

  @Test
  void noPathLeadsOutOfTheStore() throws Exception {
    for (String path : List.of("..", "../x", "a/../../x", "/etc", "a//b", "a\0", "x".repeat(256))) {
      refused(INVALID_ARGUMENT, () -> locate(upload(path).setFilenameRoot("root")));
      refused(INVALID_ARGUMENT, () -> locate(upload("name").setFilenameRoot(path)));
    }
    refused(
        INVALID_ARGUMENT, () -> locate(upload("name").setFilenameRoot("root").setProject("..")));
    Path outside = Files.writeString(Path.of(store.root()).resolveSibling(project), "secret");
    refused(INVALID_ARGUMENT, () -> downloadUrl(outside.toString()));
    refused(INVALID_ARGUMENT, () -> downloadUrl(store.root() + "/../" + project));
    Path link = Files.createSymbolicLink(Path.of(store.root(), project), outside);
    assertThat(get(downloadUrl(link.toString())).statusCode()).isEqualTo(403);
  }

  @Test
  void aPageIsServedInASandbox() throws Exception {
    var location = locate(upload("deck.html").setContentMd5(md5(HELLO)));
    assertThat(put(location.getSignedUrl(), HELLO)).isEqualTo(200);

    var headers = get(downloadUrl(location.getNativeUrl())).headers();
    assertThat(headers.firstValue("Content-Type")).hasValue("text/html; charset=utf-8");
    assertThat(headers.firstValue("Content-Security-Policy").orElseThrow())
        .startsWith("sandbox")
        .doesNotContain("allow-same-origin");
  }

  private CreateUploadLocationRequest.Builder upload(String filename) {
    return CreateUploadLocationRequest.newBuilder()
        .setProject(project)
        .setDomain(DOMAIN)
        .setFilename(filename);
  }

  private CreateUploadLocationResponse locate(CreateUploadLocationRequest.Builder request) {
    return client.dataProxy().createUploadLocation(request.build());
  }

  @SuppressWarnings("deprecation")
  private String downloadUrl(String nativeUrl) {
    return client
        .dataProxy()
        .createDownloadLocation(
            CreateDownloadLocationRequest.newBuilder().setNativeUrl(nativeUrl).build())
        .getSignedUrl();
  }

  private int put(String url, byte[] content) throws IOException, InterruptedException {
    return put(url, BodyPublishers.ofByteArray(content));
  }

  private int put(String url, BodyPublisher content) throws IOException, InterruptedException {
    return send(HttpRequest.newBuilder(URI.create(url)).PUT(content)).statusCode();
  }

  private HttpResponse<byte[]> get(String url) throws IOException, InterruptedException {
    return send(HttpRequest.newBuilder(URI.create(url)));
  }

  private HttpResponse<byte[]> send(HttpRequest.Builder request)
      throws IOException, InterruptedException {
    return http.send(
        request.timeout(Duration.ofMinutes(1)).build(), HttpResponse.BodyHandlers.ofByteArray());
  }

  private static ByteString md5(byte[] content) {
    try {
      return ByteString.copyFrom(MessageDigest.getInstance("MD5").digest(content));
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }
}
