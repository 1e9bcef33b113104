package turboprop.admin.edge.console;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import turboprop.admin.base.api.ApiHosts;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.edge.http.ErrorResponses;
import turboprop.admin.edge.http.Gzip;
import turboprop.runtime.config.Configuration;

/** Serves /console. A path that is not a file gets index.html, whose script reads the path. */
@Singleton
final class ConsoleRoutes {
  private static final String BASE = "/console";
  private static final String PAGE = "index.html";

  /** The build puts a hash of its content into the name of each file in this folder. */
  private static final String HASHED = "assets/";

  private static final Pattern FILE = Pattern.compile("(assets/)?[\\w-][\\w.-]*\\.\\w+");
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:;"
          + " font-src 'self'; connect-src 'self'; worker-src 'self'; base-uri 'none';"
          + " form-action 'self'; frame-ancestors 'none'; frame-src 'self'";

  /** Holds only files that exist, so its size is bounded. */
  private final Map<String, ConsoleFile> loaded = new ConcurrentHashMap<>();

  private final Vertx vertx;
  private final String policy;

  ConsoleRoutes(Vertx vertx, Configuration configuration) {
    this.vertx = vertx;
    // The links to decks lead to the public URL, whatever name the page was opened under.
    this.policy =
        POLICY + ApiHosts.read(configuration).publicUrl().map(url -> " " + url).orElse("");
  }

  void install(@Observes Router router) {
    router.route().method(HttpMethod.GET).method(HttpMethod.HEAD).handler(this::serve);
  }

  private void serve(RoutingContext exchange) {
    String path = exchange.normalizedPath();
    if (path.equals("/") || path.equals(BASE)) {
      String query = exchange.request().query();
      exchange.redirect(BASE + "/" + (query == null ? "" : "?" + query));
    } else if (path.startsWith(BASE + "/")) {
      serve(exchange.request(), path.substring(BASE.length() + 1));
    } else {
      exchange.next();
    }
  }

  private void serve(HttpServerRequest request, String name) {
    boolean isHashed = name.startsWith(HASHED);
    find(name)
        .compose(
            found -> found.isPresent() || isHashed ? Future.succeededFuture(found) : find(PAGE))
        .map(found -> found.orElseThrow(() -> new NotFound("The console has no file " + name)))
        .onSuccess(asset -> send(request, asset, isHashed))
        .onFailure(failure -> ErrorResponses.send(request, failure));
  }

  private Future<Optional<ConsoleFile>> find(String name) {
    ConsoleFile known = loaded.get(name);
    if (known != null || !FILE.matcher(name).matches()) {
      return Future.succeededFuture(Optional.ofNullable(known));
    }
    return vertx.executeBlocking(() -> load(name), false);
  }

  private Optional<ConsoleFile> load(String name) throws IOException {
    try (InputStream file = ConsoleRoutes.class.getResourceAsStream(BASE + "/" + name)) {
      if (file == null) {
        return Optional.empty();
      }
      ConsoleFile asset = new ConsoleFile(name, file.readAllBytes());
      loaded.put(name, asset);
      return Optional.of(asset);
    }
  }

  private void send(HttpServerRequest request, ConsoleFile asset, boolean isHashed) {
    HttpServerResponse response =
        request
            .response()
            .putHeader(
                HttpHeaders.CACHE_CONTROL, isHashed ? "max-age=31536000, immutable" : "no-cache")
            .putHeader(HttpHeaders.ETAG, asset.tag)
            .putHeader(HttpHeaders.VARY, "Accept-Encoding")
            .putHeader("Content-Security-Policy", policy)
            .putHeader("Cross-Origin-Opener-Policy", "same-origin")
            .putHeader("Referrer-Policy", "same-origin")
            .putHeader("X-Content-Type-Options", "nosniff");
    if (asset.tag.equals(request.getHeader(HttpHeaders.IF_NONE_MATCH))) {
      response.setStatusCode(304).end();
      return;
    }
    boolean compress = Gzip.isAccepted(request) && asset.gzipped.length < asset.plain.length;
    if (compress) {
      response.putHeader(HttpHeaders.CONTENT_ENCODING, "gzip");
    }
    response
        .putHeader(HttpHeaders.CONTENT_TYPE, asset.type)
        .end(Buffer.buffer(compress ? asset.gzipped : asset.plain));
  }
}
