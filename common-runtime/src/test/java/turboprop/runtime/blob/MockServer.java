package turboprop.runtime.blob;

import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import java.net.URI;

/** An HTTP server on loopback, for answers that no real store gives on demand. */
public final class MockServer implements AutoCloseable {
  private final Vertx vertx = Vertx.vertx();
  private final int port;

  public MockServer(Handler<HttpServerRequest> handler) {
    // With a small buffer, a request that is not read soon stops its sender.
    var options =
        new HttpServerOptions()
            .setReceiveBufferSize(64 * 1024)
            .setHttp2ClearTextEnabled(false)
            .setHandle100ContinueAutomatically(true);
    port =
        vertx
            .createHttpServer(options)
            .requestHandler(handler)
            .listen(0, "127.0.0.1")
            .toCompletionStage()
            .toCompletableFuture()
            .join()
            .actualPort();
  }

  public URI url() {
    return URI.create("http://127.0.0.1:" + port);
  }

  @Override
  public void close() {
    vertx.close();
  }
}
