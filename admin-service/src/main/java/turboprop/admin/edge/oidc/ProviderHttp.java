package turboprop.admin.edge.oidc;

import com.google.common.base.Throwables;
import io.smallrye.mutiny.Uni;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ProxyOptions;
import io.vertx.ext.web.client.WebClientOptions;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.core.buffer.Buffer;
import io.vertx.mutiny.ext.web.client.HttpRequest;
import io.vertx.mutiny.ext.web.client.HttpResponse;
import io.vertx.mutiny.ext.web.client.WebClient;
import java.net.URI;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.admin.base.error.Unavailable;

/** Requests to a provider. One that gets no answer fails with {@link Unavailable}. */
public final class ProviderHttp {
  private static final Logger LOG = Logger.getLogger(ProviderHttp.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(15);
  private static final int MAX_WAITING = 1000;
  private static final int MAX_REDIRECTS = 3;

  public record ProviderAnswer(int status, String body) {}

  private final ProviderSettings settings;
  private final WebClient client;

  ProviderHttp(Vertx vertx, ProviderSettings settings) {
    var options = new WebClientOptions().setFollowRedirects(false);
    options.setMaxWaitQueueSize(MAX_WAITING).setConnectTimeout((int) TIMEOUT.toMillis());
    settings
        .trustedCertificates()
        .ifPresent(
            file -> options.setTrustOptions(new PemTrustOptions().addCertPath(file.toString())));
    settings.proxy().map(ProviderHttp::proxy).ifPresent(options::setProxyOptions);
    this.settings = settings;
    this.client = WebClient.create(vertx, options);
  }

  /** Gets a public document. It follows redirects itself, so that none leads away from TLS. */
  Uni<ProviderAnswer> get(String url) {
    return get(url, MAX_REDIRECTS);
  }

  public Uni<ProviderAnswer> getWithToken(String url, String accessToken) {
    return send(
            url, () -> prepared(client.getAbs(url)).bearerTokenAuthentication(accessToken).send())
        .map(ProviderHttp::answer);
  }

  /** Posts an encoded form. */
  public Uni<ProviderAnswer> post(String url, String form, Optional<String> authorization) {
    return send(
            url,
            () -> {
              var request =
                  prepared(client.postAbs(url))
                      .putHeader("Content-Type", "application/x-www-form-urlencoded");
              authorization.ifPresent(value -> request.putHeader("Authorization", value));
              return request.sendBuffer(Buffer.buffer(form));
            })
        .map(ProviderHttp::answer);
  }

  /** The cause goes only to the log, since the caller may be a stranger. */
  static Unavailable outage(String url, Object cause) {
    LOG.warnf("The OIDC issuer is unavailable at %s: %s", url, cause);
    return new Unavailable("The OIDC issuer is unavailable. Try again");
  }

  private Uni<ProviderAnswer> get(String url, int redirects) {
    return send(url, () -> prepared(client.getAbs(url)).send())
        .chain(
            response -> {
              String location = response.getHeader("Location");
              return response.statusCode() / 100 == 3 && location != null && redirects > 0
                  ? get(URI.create(url).resolve(location).toString(), redirects - 1)
                  : Uni.createFrom().item(answer(response));
            });
  }

  private Uni<HttpResponse<Buffer>> send(String url, Supplier<Uni<HttpResponse<Buffer>>> request) {
    return Uni.createFrom()
        .<HttpResponse<Buffer>>deferred(
            () -> {
              if (!settings.mayReach(URI.create(url))) {
                throw new IllegalArgumentException("the address is neither https nor on loopback");
              }
              return request.get();
            })
        .ifNoItem()
        .after(TIMEOUT)
        .fail()
        .onFailure()
        .transform(failure -> outage(url, Throwables.getRootCause(failure)));
  }

  private static HttpRequest<Buffer> prepared(HttpRequest<Buffer> request) {
    return request.timeout(TIMEOUT.toMillis()).putHeader("Accept", "application/json");
  }

  private static ProviderAnswer answer(HttpResponse<Buffer> response) {
    return new ProviderAnswer(
        response.statusCode(), Objects.requireNonNullElse(response.bodyAsString(), ""));
  }

  private static ProxyOptions proxy(URI url) {
    var proxy =
        new ProxyOptions().setHost(url.getHost()).setPort(url.getPort() < 0 ? 80 : url.getPort());
    if (url.getUserInfo() != null) {
      String[] parts = url.getUserInfo().split(":", 2);
      proxy.setUsername(parts[0]).setPassword(parts.length > 1 ? parts[1] : "");
    }
    return proxy;
  }
}
