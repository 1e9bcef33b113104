package turboprop.admin.read.data;

import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static io.netty.handler.codec.http.HttpResponseStatus.TEMPORARY_REDIRECT;

import io.quarkus.runtime.StartupEvent;
import io.quarkus.vertx.http.runtime.RouteConstants;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.core.buffer.Buffer;
import io.vertx.mutiny.core.http.HttpServerRequest;
import io.vertx.mutiny.core.http.HttpServerResponse;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import org.jboss.logging.Logger;
import turboprop.admin.base.api.HttpBodies;
import turboprop.admin.base.signing.SigningKey;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.host.FullDisk;
import turboprop.v1.BlobRef;

/**
 * Serves the signed URLs that lead to admin. If the store has a server of its own, this relays HTML
 * pages and the uploads that the server cannot take from clients, and redirects other downloads
 * there. Otherwise it serves all uploads and downloads.
 */
@Singleton
final class BlobRoutes {
  private static final Logger LOG = Logger.getLogger(BlobRoutes.class);

  // Uploads have a size limit of their own, so they go ahead of the one for request bodies.
  private static final int ORDER = RouteConstants.ROUTE_ORDER_UPLOAD_LIMIT - 1;
  // A deck may run scripts, but in an opaque origin, whose calls the API refuses.
  private static final String SANDBOX = "sandbox allow-scripts allow-popups allow-downloads";
  private static final int PART_BYTES = 1024 * 1024;

  private final Vertx vertx;
  private final BlobStore store;
  private final Optional<DownloadSigner> storeSigner;
  private final SigningKey key;
  private final long maxUploadBytes;

  BlobRoutes(Vertx vertx, BlobStore store, SigningKey key, Configuration configuration) {
    this.vertx = vertx;
    this.store = store;
    this.storeSigner = store.downloadSigner();
    this.key = key;
    this.maxUploadBytes = DataProxySettings.read(configuration).maxUploadBytes();
  }

  /** Admin always serves HTML, such as a deck, because a bucket cannot send the sandbox header. */
  static boolean isPage(String uri) {
    return uri.endsWith(".html");
  }

  void install(@Observes Router router) {
    String path = UrlGrant.ROUTE + "*";
    if (store.uploadSigner().isEmpty()) {
      router.put(path).order(ORDER).handler(context -> serve(context, this::put));
    }
    router
        .get(path)
        .method(HttpMethod.HEAD)
        .order(ORDER)
        .handler(context -> serve(context, this::get));
  }

  void removeAbandonedUploads(@Observes StartupEvent start) throws IOException {
    if (storeSigner.isEmpty()) {
      StagedUpload.removeAbandoned(Path.of(store.root()));
    }
  }

  private Uni<Void> put(HttpServerRequest request) {
    var grant = UrlGrant.verify("PUT", request.uri(), key.mac(), Instant.now());
    var upload = new UploadReceiver(vertx, store, request, maxUploadBytes);
    return store
        .uploadRelay()
        .map(relay -> upload.relayTo(relay, uriOf(grant), grant.md5()))
        .orElseGet(() -> locate(grant).chain(() -> upload.saveAs(uriOf(grant), grant.md5())))
        .chain(() -> request.response().end());
  }

  private Uni<Void> get(HttpServerRequest request) {
    HttpBodies.discard(request.getDelegate());
    var grant = UrlGrant.verify("GET", request.uri(), key.mac(), Instant.now());
    if (storeSigner.isPresent() && !isPage(grant.key())) {
      return redirect(request, grant);
    }
    return locate(grant)
        .map(
            found ->
                found.orElseThrow(() -> new TransferRefused(NOT_FOUND, "There is no such object")))
        .chain(object -> send(request, object));
  }

  /** The store's URL expires no later than the grant. */
  private Uni<Void> redirect(HttpServerRequest request, UrlGrant grant) {
    return storeSigner
        .orElseThrow()
        .downloadUrl(uriOf(grant), Instant.ofEpochSecond(grant.expires()))
        .chain(
            signed ->
                request
                    .response()
                    .setStatusCode(TEMPORARY_REDIRECT.code())
                    .putHeader(HttpHeaders.LOCATION, signed.url())
                    .end());
  }

  private Uni<Void> send(HttpServerRequest request, BlobRef object) {
    boolean isPage = isPage(object.getUri());
    var response =
        request
            .response()
            .putHeader(
                HttpHeaders.CONTENT_TYPE,
                isPage ? "text/html; charset=utf-8" : "application/octet-stream")
            .putHeader(HttpHeaders.CONTENT_LENGTH, Long.toString(object.getSize()));
    if (request.method().equals(HttpMethod.HEAD)) {
      return response.end();
    }
    return storeSigner.isEmpty() ? response.sendFile(object.getUri()) : relay(object, response);
  }

  /** A part is read only when the one before it has been sent. */
  private Uni<Void> relay(BlobRef object, HttpServerResponse response) {
    return Multi.createFrom()
        .range(0, (int) (Math.max(0, object.getSize() - 1) / PART_BYTES) + 1)
        .onItem()
        .transformToUniAndConcatenate(
            part ->
                store
                    .read(object.getUri(), (long) part * PART_BYTES, PART_BYTES)
                    .chain(bytes -> response.write(Buffer.buffer(bytes.toByteArray()))))
        .onItem()
        .ignoreAsUni()
        .chain(() -> response.end());
  }

  /** The store refuses a path that a symbolic link leads out of it. */
  private Uni<Optional<BlobRef>> locate(UrlGrant grant) {
    return store
        .find(uriOf(grant))
        .onFailure(IllegalArgumentException.class)
        .transform(
            outside -> new TransferRefused(FORBIDDEN, "The path leads out of the blob store"));
  }

  private String uriOf(UrlGrant grant) {
    return store.root() + "/" + grant.key();
  }

  private static void serve(RoutingContext context, Function<HttpServerRequest, Uni<Void>> route) {
    context
        .response()
        .putHeader("Content-Security-Policy", SANDBOX)
        .putHeader("X-Content-Type-Options", "nosniff")
        .putHeader("Referrer-Policy", "no-referrer");
    Uni.createFrom()
        .deferred(() -> route.apply(HttpServerRequest.newInstance(context.request())))
        .subscribe()
        .with(done -> {}, failure -> fail(context, failure));
  }

  private static void fail(RoutingContext context, Throwable failure) {
    var response = context.response();
    if (response.closed() || response.headWritten()) {
      response.reset();
      return;
    }
    var refusal = failure instanceof TransferRefused known ? known : unavailable(context, failure);
    // The rest of the body is read and dropped: many clients see no reply until they have sent it.
    HttpBodies.discard(context.request());
    response.headers().remove(HttpHeaders.CONTENT_LENGTH);
    response
        .setStatusCode(refusal.status())
        .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
        .end(refusal.getMessage() + "\n");
  }

  private static TransferRefused unavailable(RoutingContext context, Throwable failure) {
    LOG.warnf("Cannot %s %s: %s", context.request().method(), context.request().path(), failure);
    String cause = FullDisk.cause().map(clause -> ": " + clause).orElse("");
    return new TransferRefused(
        SERVICE_UNAVAILABLE, "The blob store is unavailable" + cause + ". Try again");
  }
}
