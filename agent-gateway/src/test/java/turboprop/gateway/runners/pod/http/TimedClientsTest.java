package turboprop.gateway.runners.pod.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.ServerWebSocket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class TimedClientsTest {
  private static final Duration TIMEOUT = Duration.ofSeconds(1);
  private static final Duration LONG = Duration.ofMinutes(1);
  private static final String NO_PODS =
      "{\"kind\":\"PodList\",\"apiVersion\":\"v1\",\"metadata\":{\"resourceVersion\":\"1\"}}";

  private final Vertx vertx = Vertx.vertx();

  @AfterEach
  void stop() {
    vertx.close();
  }

  @Test
  void aResponseThatStopsInTheMiddleFailsAndIsClosed() {
    AtomicInteger closed = new AtomicInteger();
    int port =
        serve(
            request -> {
              request.connection().closeHandler(gone -> closed.incrementAndGet());
              request.response().setChunked(true).write("{\"kind\":");
            });
    try (KubernetesClient client = client(port)) {
      assertThatThrownBy(() -> client.pods().inNamespace("a").list())
          .isInstanceOfSatisfying(
              KubernetesClientException.class, e -> assertThat(e.getCode()).isNotPositive());
      await().atMost(LONG).until(() -> closed.get() == 1);
    }
  }

  @Test
  void aWatchThatAnswersNoPingIsOpenedAgain() {
    List<ServerWebSocket> cache = new CopyOnWriteArrayList<>();
    int port =
        serve(
            request -> {
              if (request.getParam("watch") == null) {
                request.response().end(NO_PODS);
              } else {
                request.toWebSocket().onSuccess(cache::add);
              }
            });
    var relay = new Relay(vertx, port);
    try (KubernetesClient client = client(relay.port);
        var informer = client.pods().inNamespace("a").inform()) {
      int opening = relay.answers.get();
      await().atMost(LONG).until(() -> relay.answers.get() > opening + 3);
      assertThat(cache).hasSize(1);

      relay.generation.incrementAndGet();

      await().atMost(LONG).until(() -> cache.size() == 2 && informer.isWatching());
    }
  }

  private int serve(Handler<HttpServerRequest> handler) {
    return vertx
        .createHttpServer()
        .requestHandler(handler)
        .listen(0, "127.0.0.1")
        .toCompletionStage()
        .toCompletableFuture()
        .join()
        .actualPort();
  }

  private static KubernetesClient client(int port) {
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + port + "/");
    config.setRequestRetryBackoffLimit(0);
    return new KubernetesClientBuilder()
        .withConfig(config)
        .withHttpClientFactory(new TimedClients(TIMEOUT))
        .build();
  }

  /** Passes on only the answers of connections that were made in the present generation. */
  private static final class Relay {
    final AtomicInteger generation = new AtomicInteger();
    final AtomicInteger answers = new AtomicInteger();
    final int port;

    Relay(Vertx vertx, int target) {
      var client = vertx.createNetClient();
      port =
          vertx
              .createNetServer()
              .connectHandler(
                  near -> {
                    int own = generation.get();
                    near.pause();
                    client
                        .connect(target, "127.0.0.1")
                        .onSuccess(
                            far -> {
                              far.handler(
                                  bytes -> {
                                    if (own == generation.get()) {
                                      answers.incrementAndGet();
                                      near.write(bytes);
                                    }
                                  });
                              near.handler(far::write).resume();
                            });
                  })
              .listen(0, "127.0.0.1")
              .toCompletionStage()
              .toCompletableFuture()
              .join()
              .actualPort();
    }
  }
}
