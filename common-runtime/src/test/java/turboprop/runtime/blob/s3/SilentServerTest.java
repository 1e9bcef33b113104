package turboprop.runtime.blob.s3;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import java.net.URI;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SilentServerTest {
  @Test
  void anObjectThatStopsInTheMiddleIsFetchedAgain() {
    Vertx vertx = Vertx.vertx();
    AtomicInteger requests = new AtomicInteger();
    int port =
        vertx
            .createHttpServer()
            .requestHandler(
                request -> {
                  request.response().putHeader("Content-Length", "5").write("wh");
                  if (requests.incrementAndGet() > 1) {
                    request.response().end("ole");
                  }
                })
            .listen(0, "127.0.0.1")
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .actualPort();
    var access =
        new S3Access(
            Optional.of(URI.create("http://127.0.0.1:" + port)),
            "us-east-1",
            true,
            Optional.of(new S3Access.Keys("id", "secret", Optional.empty())));
    try (var store = new S3BlobStore(new S3Settings("bucket", access, access))) {
      assertThat(store.read("s3://bucket/a").await().indefinitely().toStringUtf8())
          .isEqualTo("whole");
    } finally {
      vertx.close();
    }
  }
}
