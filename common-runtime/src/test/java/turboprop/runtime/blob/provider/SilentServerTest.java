package turboprop.runtime.blob.provider;

import static com.google.protobuf.ByteString.copyFromUtf8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.MockServer;
import turboprop.runtime.config.Configuration;

/** The first request for each object goes silent in the way that the object's name says. */
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SilentServerTest {
  private static final Map<String, String> SETTINGS =
      Map.of(
          "s3", "endpoint: '%s', region: home, access_key_id: id, secret_key: secret",
          "google", "endpoint: '%s'",
          "azure", "endpoint: '%s/account', account: account, key: c2VjcmV0");
  private static final Pattern OBJECT = Pattern.compile("(s3|google|azure)-(answer|body|upload)");

  /** More than a socket buffers. */
  private static final ByteString LARGE = ByteString.copyFrom(new byte[8 << 20]);

  private final Map<String, HttpServerRequest> silenced = new ConcurrentHashMap<>();
  private final Set<String> closed = ConcurrentHashMap.newKeySet();

  /** In one test, so that the timeouts run at the same time. */
  @Test
  void everyKindClosesASilentConnectionAndTriesAgain() {
    try (var server = new MockServer(this::handle)) {
      List<Uni<ByteString>> calls = new ArrayList<>();
      SETTINGS.forEach(
          (kind, keys) -> {
            String text =
                "storage: {container: bucket, stow: {kind: %s, config: {%s}}}"
                    .formatted(kind, keys.formatted(server.url()));
            BlobStore store = StoreProviders.read(Configuration.parse("f", text)).get();
            String prefix = store.root() + "/" + kind;
            calls.add(store.read(prefix + "-answer"));
            calls.add(store.read(prefix + "-body"));
            calls.add(store.write(prefix + "-upload", LARGE).replaceWith(copyFromUtf8("whole")));
          });

      assertThat(Uni.join().all(calls).andCollectFailures().await().indefinitely())
          .containsOnly(copyFromUtf8("whole"));

      assertThat(silenced).hasSameSizeAs(calls);
      Awaitility.await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(() -> assertThat(closed).isEqualTo(silenced.keySet()));
    }
  }

  private void handle(HttpServerRequest request) {
    Matcher named = OBJECT.matcher(request.uri());
    // Google's client names an object that it uploads only in the body.
    String name = named.find() ? named.group() : "google-upload";
    HttpServerRequest first = silenced.putIfAbsent(name, request);
    if (first == null) {
      request.connection().closeHandler(ignored -> closed.add(name));
      request.exceptionHandler(cutOff -> {});
      if (name.endsWith("body")) {
        startAnswer(request, 0).write("wh");
      } else if (name.endsWith("upload")) {
        request.pause();
      }
    } else if (name.endsWith("upload")) {
      // The server learns that the first connection was closed only by reading on.
      first.resume();
      int status = name.startsWith("azure") ? 201 : 200;
      request.endHandler(
          ignored ->
              request
                  .response()
                  .setStatusCode(status)
                  .putHeader("x-ms-request-server-encrypted", "true")
                  .end(
                      name.startsWith("google")
                          ? "{\"bucket\": \"bucket\", \"name\": \"a\"}"
                          : ""));
    } else {
      String range =
          Objects.requireNonNullElse(request.getHeader("x-ms-range"), request.getHeader("Range"));
      int from = Integer.parseInt(range.replaceFirst("bytes=(\\d+).*", "$1"));
      startAnswer(request, from).end("whole".substring(from));
    }
  }

  private static HttpServerResponse startAnswer(HttpServerRequest request, int from) {
    return request
        .response()
        .setStatusCode(206)
        .putHeader("ETag", "\"1\"")
        .putHeader("Content-Range", "bytes " + from + "-4/5")
        .putHeader("Content-Length", String.valueOf(5 - from));
  }
}
