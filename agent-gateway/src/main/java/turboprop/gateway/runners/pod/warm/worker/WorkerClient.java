package turboprop.gateway.runners.pod.warm.worker;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Ints;
import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import turboprop.state.v1.WorkerAccess;

/**
 * Calls one worker, over TLS with both sides pinned. {@code turboprop_worker_server.py} answers.
 */
public final class WorkerClient {
  public static final int MAX_REQUEST_BYTES = 4 << 20;

  private static final int CONNECT_MILLIS = 5_000;
  private static final Duration TIMEOUT = Duration.ofSeconds(15);
  private static final int MAX_CONNECTIONS = 70;
  private static final int MAX_ANSWER_BYTES = 2 << 20;

  private final HttpClient http;

  public WorkerClient(Vertx vertx, WorkerAccess access) {
    var key =
        new PemKeyCertOptions()
            .setKeyValue(Buffer.buffer(WorkerCredentials.keyPem(access.getClientKey())))
            .setCertValue(certificate(access.getClientCertificate()));
    http =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setSsl(true)
                .setKeyCertOptions(key)
                .setTrustOptions(
                    new PemTrustOptions().addCertValue(certificate(access.getWorkerCertificate())))
                // The one trusted certificate was made before the pod had an address.
                .setVerifyHost(false)
                .setConnectTimeout(CONNECT_MILLIS)
                .setMaxPoolSize(MAX_CONNECTIONS));
  }

  /** Tries once, and answers on any thread. */
  public Uni<JsonObject> call(String address, String action, JsonObject body) {
    var options =
        new RequestOptions()
            .setMethod(HttpMethod.POST)
            .setHost(address)
            .setPort(WorkerProgram.PORT)
            .setURI("/" + action)
            .setConnectTimeout(TIMEOUT.toMillis());
    return Uni.createFrom()
        .completionStage(
            () -> http.request(options).compose(request -> send(request, body)).toCompletionStage())
        .map(Buffer::toJsonObject);
  }

  public void close() {
    http.close();
  }

  private static Future<Buffer> send(HttpClientRequest request, JsonObject body) {
    return request
        .send(body.toBuffer())
        .compose(WorkerClient::read)
        .timeout(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .onFailure(cause -> request.reset());
  }

  /** A task can take its worker's place, so an answer is bounded like any other input. */
  private static Future<Buffer> read(HttpClientResponse response) {
    Integer length = Ints.tryParse(requireNonNullElse(response.getHeader("Content-Length"), ""));
    boolean isBounded =
        length != null
            && length <= MAX_ANSWER_BYTES
            && response.getHeader("Transfer-Encoding") == null;
    return response.statusCode() == 200 && isBounded
        ? response.body()
        : Future.failedFuture(
            "the worker answered with status %d and %s bytes"
                .formatted(response.statusCode(), length));
  }

  private static Buffer certificate(ByteString der) {
    return Buffer.buffer(WorkerCredentials.certificatePem(der));
  }
}
