package turboprop.admin.edge.grpc;

import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;

/**
 * Tells a gRPC call that its connection is gone. Vert.x's gRPC server reports only a client that
 * cancels, so the stream of one that was killed would be held for ever.
 */
@Singleton
final class Disconnects {
  private static final String ENDED = Disconnects.class.getName();

  /** Runs the action when the exchange that owns this context is over, for whatever reason. */
  static void whenOver(Context context, Runnable action) {
    Future<?> ended = context.getLocal(ENDED);
    if (ended != null) {
      // Vert.x reports a dropped HTTP/2 stream as a success.
      ended.onComplete(outcome -> action.run());
    }
  }

  void install(@Observes Router router) {
    router.post().order(Integer.MIN_VALUE + 1).handler(Disconnects::watch);
  }

  private static void watch(RoutingContext request) {
    String type = request.request().getHeader(HttpHeaders.CONTENT_TYPE);
    if (type != null && type.startsWith("application/grpc")) {
      Vertx.currentContext().putLocal(ENDED, request.addEndHandler());
      StreamErrorFilter.protect(request.request().connection());
    }
    request.next();
  }
}
