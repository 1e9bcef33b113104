package turboprop.gateway.runners.pod.log;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.utils.URLUtils;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.io.IOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.state.CreateRefusal;

/**
 * Asks the API server for logs. It holds no thread while it waits, and reads no faster than the
 * sink takes.
 *
 * @param starters where requests start, since the client may block while it renews its token
 */
public record HttpKubeletLogs(KubernetesClient client, Executor starters, Executor loop)
    implements KubeletLogs {
  @Override
  public Uni<Void> read(Request request, Function<byte[], Uni<Void>> sink) {
    return Uni.createFrom()
        .<Void>emitter(end -> send(request, sink, end))
        .runSubscriptionOn(starters)
        .emitOn(loop);
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The emitter gets every result.
  private void send(
      Request request, Function<byte[], Uni<Void>> sink, UniEmitter<? super Void> end) {
    var over = new CompletableFuture<Void>();
    end.onTermination(() -> over.complete(null));
    AsyncBody.Consumer<List<ByteBuffer>> consumer =
        (buffers, body) -> {
          byte[] piece = joined(buffers);
          loop.execute(
              () -> {
                if (!over.isDone()) {
                  sink.apply(piece).subscribe().with(ready -> body.consume(), end::fail);
                }
              });
        };
    HttpClient http = client.getHttpClient();
    http.consumeBytes(http.newHttpRequestBuilder().uri(uri(request)).build(), consumer)
        .thenCompose(
            response -> {
              over.thenRun(response.body()::cancel);
              return consume(response);
            })
        // The end follows the last piece through the loop.
        .whenCompleteAsync(
            (done, failure) -> {
              if (failure == null) {
                end.complete(null);
              } else {
                end.fail(failure.getCause() == null ? failure : failure.getCause());
              }
            },
            loop);
  }

  private static CompletableFuture<Void> consume(HttpResponse<AsyncBody> response) {
    if (response.isSuccessful()) {
      response.body().consume();
      return response.body().done();
    }
    String message = "Kubernetes answered with status " + response.code();
    return CompletableFuture.failedFuture(
        CreateRefusal.mayPass(response.code()) ? new IOException(message) : new Refused(message));
  }

  private URI uri(Request request) {
    var pod = request.pod().getMetadata();
    String path =
        "api/v1/namespaces/%s/pods/%s/log?timestamps=true&container=%s%s%s"
            .formatted(
                pod.getNamespace(),
                pod.getName(),
                URLUtils.encodeToUTF(PodMetadata.primary(request.pod())),
                request.since().map(time -> "&sinceTime=" + time).orElse(""),
                request.follow() ? "&follow=true" : "");
    return URI.create(client.getMasterUrl().toString().replaceFirst("/*$", "/") + path);
  }

  private static byte[] joined(List<ByteBuffer> buffers) {
    ByteBuffer all = ByteBuffer.allocate(buffers.stream().mapToInt(ByteBuffer::remaining).sum());
    buffers.forEach(all::put);
    return all.array();
  }
}
