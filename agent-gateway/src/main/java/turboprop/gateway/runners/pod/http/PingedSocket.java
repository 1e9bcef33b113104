package turboprop.gateway.runners.pod.http;

import java.net.URI;
import java.net.http.HttpTimeoutException;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;

/** Builds a WebSocket that is pinged while it is quiet, and fails when no answer comes. */
final class PingedSocket implements WebSocket.Builder {
  private final WebSocket.Builder builder;
  private final Duration timeout;
  private final Runnable onSilence;

  PingedSocket(WebSocket.Builder builder, Duration timeout, Runnable onSilence) {
    this.builder = builder.connectTimeout(timeout);
    this.timeout = timeout;
    this.onSilence = onSilence;
  }

  @Override
  public WebSocket.Builder header(String name, String value) {
    builder.header(name, value);
    return this;
  }

  @Override
  public WebSocket.Builder connectTimeout(Duration own) {
    builder.connectTimeout(own);
    return this;
  }

  @Override
  public WebSocket.Builder subprotocols(String first, String... others) {
    builder.subprotocols(first, others);
    return this;
  }

  @Override
  public CompletableFuture<WebSocket> buildAsync(URI uri, WebSocket.Listener listener) {
    return builder.buildAsync(uri, new Pinger(listener));
  }

  private final class Pinger implements WebSocket.Listener {
    private final WebSocket.Listener listener;
    private final IdleTimer timer = new IdleTimer(timeout);

    Pinger(WebSocket.Listener listener) {
      this.listener = listener;
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // A ping that is not sent is not answered.
    public void onOpen(WebSocket socket) {
      timer.start(
          () -> socket.sendPing(ByteBuffer.allocate(0)),
          () -> {
            socket.abort();
            onSilence.run();
            listener.onError(socket, new HttpTimeoutException("the server answers no ping"));
          });
      listener.onOpen(socket);
    }

    @Override
    public CompletionStage<?> onText(WebSocket socket, CharSequence text, boolean last) {
      timer.heard();
      return listener.onText(socket, text, last);
    }

    @Override
    public CompletionStage<?> onBinary(WebSocket socket, ByteBuffer bytes, boolean last) {
      timer.heard();
      return listener.onBinary(socket, bytes, last);
    }

    @Override
    public CompletionStage<?> onPong(WebSocket socket, ByteBuffer message) {
      timer.heard();
      return listener.onPong(socket, message);
    }

    @Override
    public CompletionStage<?> onClose(WebSocket socket, int code, String reason) {
      timer.stop();
      return listener.onClose(socket, code, reason);
    }

    @Override
    public void onError(WebSocket socket, Throwable cause) {
      timer.stop();
      listener.onError(socket, cause);
    }
  }
}
