package turboprop.runtime.blob;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.Vertx;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SilentStoreTest {
  @Test
  void aHangingFolderLetsItsCallersGoAndDropsWhatWasQueued() {
    CompletableFuture<Boolean> volume = new CompletableFuture<>();
    AtomicBoolean ran = new AtomicBoolean();
    try (var calls = new FolderCalls(Duration.ofMillis(500))) {
      var hanging = Stream.generate(() -> calls.run(volume::join)).limit(40).toList();
      var queued = calls.run(() -> ran.getAndSet(true));

      Stream.concat(hanging.stream(), Stream.of(queued))
          .forEach(
              call -> assertThatThrownBy(call::join).hasCauseInstanceOf(TimeoutException.class));

      volume.complete(true);
      assertThat(calls.run(ran::get).join()).isFalse();
    }
  }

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
