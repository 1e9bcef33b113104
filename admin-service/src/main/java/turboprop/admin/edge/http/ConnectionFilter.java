package turboprop.admin.edge.http;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.net.InetAddresses;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.net.SocketAddress;
import jakarta.annotation.PreDestroy;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unavailable;
import turboprop.runtime.host.ClientRule;
import turboprop.runtime.thread.Threads;

/** Applies the {@link ClientRule}, once for each connection and off the event loop. */
@Singleton
final class ConnectionFilter {
  private static final int THREADS = 2;
  private static final int MAX_WAITING = 4096;
  private static final int MAX_CONNECTIONS = 10_000;

  private final Optional<ClientRule.Check> rule = ClientRule.current();
  private final Cache<HttpConnection, CompletableFuture<Optional<String>>> refusals =
      Caffeine.newBuilder().executor(Runnable::run).weakKeys().maximumSize(MAX_CONNECTIONS).build();
  private final ExecutorService pool = Threads.pool("client-check", THREADS, MAX_WAITING);

  /** Fails if the connection is not served. It may answer on any thread. */
  Uni<Void> admit(HttpConnection connection) {
    if (rule.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return Uni.createFrom()
        .completionStage(() -> refusals.get(connection, this::check).copy())
        .onFailure()
        .transform(
            failure -> {
              refusals.invalidate(connection);
              return new Unavailable("Cannot tell which user calls (" + failure + "). Try again");
            })
        .chain(
            refusal ->
                refusal.isPresent()
                    ? Uni.createFrom().failure(new PermissionDenied(refusal.get()))
                    : Uni.createFrom().voidItem());
  }

  @PreDestroy
  void close() {
    pool.shutdownNow();
  }

  private CompletableFuture<Optional<String>> check(HttpConnection connection) {
    InetSocketAddress client = address(connection.remoteAddress(true));
    InetSocketAddress server = address(connection.localAddress(true));
    return CompletableFuture.supplyAsync(
        () -> {
          try {
            return rule.orElseThrow().refusal(client, server);
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        },
        pool);
  }

  private static InetSocketAddress address(SocketAddress address) {
    return new InetSocketAddress(InetAddresses.forString(address.hostAddress()), address.port());
  }
}
