package turboprop.admin.history.notification;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.RequestOptions;
import io.vertx.core.net.PemTrustOptions;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.concurrent.TimeUnit;

/**
 * Posts notices, signed as Standard Webhooks prescribes. It reads only the status of an answer, and
 * follows no redirect, which could lead to an address that the operator did not configure.
 */
final class Webhook implements NoticeReceiver {
  private static final int GONE = 410;

  private final WebhookSettings settings;
  private final Duration timeout;
  private final HttpClient client;

  Webhook(Vertx vertx, WebhookSettings settings, Duration timeout) {
    HttpClientOptions options =
        new HttpClientOptions()
            .setKeepAlive(false)
            .setMaxPoolSize(DeliveryWorker.MAX_IN_FLIGHT)
            .setConnectTimeout((int) timeout.toMillis());
    settings
        .trustedCertificates()
        .ifPresent(
            file -> options.setTrustOptions(new PemTrustOptions().addCertPath(file.toString())));
    this.settings = settings;
    this.timeout = timeout;
    this.client = vertx.createHttpClient(options);
  }

  @Override
  public Future<Void> deliver(Notice notice) {
    String id = notice.id().toString();
    String now = Long.toString(Instant.now().getEpochSecond());
    RequestOptions post =
        new RequestOptions()
            .setMethod(HttpMethod.POST)
            .setAbsoluteURI(settings.url().toASCIIString())
            .setFollowRedirects(false)
            .putHeader("content-type", "application/json")
            .putHeader("user-agent", "Turboprop")
            .putHeader("webhook-id", id)
            .putHeader("webhook-timestamp", now)
            .putHeader("webhook-signature", signature(id + "." + now + "." + notice.body()));
    return client
        .request(post)
        .compose(request -> status(request, notice.body()))
        .compose(Webhook::classify);
  }

  private Future<Integer> status(HttpClientRequest request, String body) {
    return request
        .exceptionHandler(hungUp -> {})
        .send(body)
        .map(response -> response.exceptionHandler(hungUp -> {}).statusCode())
        .timeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .onComplete(outcome -> request.connection().close());
  }

  private static Future<Void> classify(int status) {
    if (status / 100 == 2) {
      return Future.succeededFuture();
    }
    String answer = "it answered " + status;
    return status == GONE ? Future.failedFuture(new Rejected(answer)) : Future.failedFuture(answer);
  }

  private String signature(String content) {
    byte[] mac = Hashing.hmacSha256(settings.key()).hashString(content, UTF_8).asBytes();
    return "v1," + Base64.getEncoder().encodeToString(mac);
  }
}
