package turboprop.admin.http;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import com.google.rpc.Code;
import com.google.rpc.Status;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import turboprop.admin.api.Statuses;

/** Ends a request that no route has seen, in the form that its client understands. */
final class Refusals {
  private static final Escaper GRPC_MESSAGE = new PercentEscaper(" -_.,:'/*()", false);

  private Refusals() {}

  static void send(HttpServerRequest request, Throwable failure) {
    Status status = Statuses.of("Admitting the request", failure);
    HttpServerResponse response = request.resume().response();
    String type = request.getHeader(HttpHeaders.CONTENT_TYPE);
    if (type != null && type.startsWith("application/grpc")) {
      response
          .putHeader(HttpHeaders.CONTENT_TYPE, "application/grpc")
          .putHeader("grpc-status", Integer.toString(status.getCode()))
          .putHeader("grpc-message", GRPC_MESSAGE.escape(status.getMessage()))
          .end();
      return;
    }
    if (status.getCode() == Code.UNAUTHENTICATED_VALUE) {
      response.putHeader("WWW-Authenticate", "Bearer");
    }
    response
        .setStatusCode(httpCode(status))
        .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain; charset=utf-8")
        .end(status.getMessage() + "\n");
  }

  private static int httpCode(Status status) {
    return switch (status.getCode()) {
      case Code.UNAUTHENTICATED_VALUE -> 401;
      case Code.PERMISSION_DENIED_VALUE -> 403;
      case Code.UNAVAILABLE_VALUE -> 503;
      default -> 500;
    };
  }
}
