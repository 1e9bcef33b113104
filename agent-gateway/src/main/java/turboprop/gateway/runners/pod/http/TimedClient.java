package turboprop.gateway.runners.pod.http;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.Authenticator;
import java.net.CookieHandler;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.PushPromiseHandler;
import java.net.http.HttpTimeoutException;
import java.net.http.WebSocket;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;

/**
 * The JDK's client, with a deadline on every silence. Connections tend to go silent together, so
 * after one has, the idle ones are dropped too, along with the client that pools them.
 */
final class TimedClient extends HttpClient {
  /** A log can be silent for any time, and cannot be pinged. Its reader asks again. */
  private static final Duration LOG_TIMEOUT = Duration.ofMinutes(2);

  private final HttpClient.Builder builder;
  private final Duration timeout;
  private volatile HttpClient client;

  /** It speaks HTTP/1.1, since with HTTP/2 a timeout would leave the connection open. */
  TimedClient(HttpClient.Builder builder, Duration timeout) {
    this.builder = builder.version(Version.HTTP_1_1);
    this.timeout = timeout;
    client = builder.build();
  }

  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler) {
    HttpClient used = client;
    HttpRequest timed =
        HttpRequest.newBuilder(request, (name, value) -> true)
            .timeout(request.timeout().orElse(timeout))
            .build();
    boolean followsLog = String.valueOf(request.uri().getQuery()).contains("follow=true");
    return used.<T>sendAsync(
            timed,
            head ->
                followsLog
                    ? new TimedBody<>(handler.apply(head), LOG_TIMEOUT, () -> {})
                    : new TimedBody<>(handler.apply(head), timeout, () -> replace(used)))
        .whenComplete(
            (response, failure) -> {
              // A log's silence is that of its node.
              if (!followsLog
                  && failure != null
                  && failure.getCause() instanceof HttpTimeoutException) {
                replace(used);
              }
            });
  }

  /** HTTP/1.1 has no pushes. */
  @Override
  public <T> CompletableFuture<HttpResponse<T>> sendAsync(
      HttpRequest request, BodyHandler<T> handler, PushPromiseHandler<T> pushes) {
    return sendAsync(request, handler);
  }

  @Override
  public <T> HttpResponse<T> send(HttpRequest request, BodyHandler<T> handler)
      throws IOException, InterruptedException {
    try {
      return sendAsync(request, handler).get();
    } catch (ExecutionException e) {
      throw new IOException(e);
    }
  }

  @Override
  public WebSocket.Builder newWebSocketBuilder() {
    return new PingedSocket(client.newWebSocketBuilder(), timeout, () -> replace(client));
  }

  private synchronized void replace(HttpClient silent) {
    if (client == silent) {
      client = builder.build();
    }
  }

  @Override
  public Optional<CookieHandler> cookieHandler() {
    return client.cookieHandler();
  }

  @Override
  public Optional<Duration> connectTimeout() {
    return client.connectTimeout();
  }

  @Override
  public Redirect followRedirects() {
    return client.followRedirects();
  }

  @Override
  public Optional<ProxySelector> proxy() {
    return client.proxy();
  }

  @Override
  public SSLContext sslContext() {
    return client.sslContext();
  }

  @Override
  public SSLParameters sslParameters() {
    return client.sslParameters();
  }

  @Override
  public Optional<Authenticator> authenticator() {
    return client.authenticator();
  }

  @Override
  public Version version() {
    return client.version();
  }

  @Override
  public Optional<Executor> executor() {
    return client.executor();
  }
}
