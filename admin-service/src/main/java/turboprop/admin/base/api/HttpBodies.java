package turboprop.admin.base.api;

import io.vertx.core.http.HttpServerRequest;

/** Quarkus pauses every request, so a route that does not read the body has to discard it. */
public final class HttpBodies {
  private HttpBodies() {}

  /** Over HTTP/2, resuming a request that has ended throws. */
  public static HttpServerRequest discard(HttpServerRequest request) {
    return request.isEnded() ? request : request.resume();
  }
}
