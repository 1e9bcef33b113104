package turboprop.admin.edge.http;

import com.google.common.escape.Escaper;
import com.google.common.net.PercentEscaper;
import com.google.rpc.Code;
import com.google.rpc.Status;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.api.HttpBodies;
import turboprop.admin.edge.json.JsonWriter;

/** Ends a request with an error, in the form that its client understands. */
public final class ErrorResponses {
  private static final Escaper GRPC_MESSAGE = new PercentEscaper(" -_.,:'/*()", false);

  private ErrorResponses() {}

  public static boolean isGrpc(HttpServerRequest request) {
    String type = request.getHeader(HttpHeaders.CONTENT_TYPE);
    return type != null && type.startsWith("application/grpc");
  }

  public static void send(HttpServerRequest request, Throwable failure) {
    send(request, ErrorStatuses.of("Admitting the request", failure));
  }

  public static void send(HttpServerRequest request, Status status) {
    send(request, status, httpCode(status));
  }

  public static void send(HttpServerRequest request, Status status, int httpCode) {
    HttpServerResponse response = HttpBodies.discard(request).response();
    if (isGrpc(request)) {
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
        .setStatusCode(httpCode)
        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
        .putHeader("X-Content-Type-Options", "nosniff")
        .end(Buffer.buffer(json(status)));
  }

  public static byte[] json(Status status) {
    return JsonWriter.write(status, JsonWriter.Names.SNAKE_CASE);
  }

  public static int httpCode(Status status) {
    return switch (status.getCode()) {
      case Code.INVALID_ARGUMENT_VALUE, Code.FAILED_PRECONDITION_VALUE -> 400;
      case Code.UNAUTHENTICATED_VALUE -> 401;
      case Code.PERMISSION_DENIED_VALUE -> 403;
      case Code.NOT_FOUND_VALUE -> 404;
      case Code.ALREADY_EXISTS_VALUE -> 409;
      case Code.RESOURCE_EXHAUSTED_VALUE -> 429;
      case Code.UNIMPLEMENTED_VALUE -> 501;
      case Code.UNAVAILABLE_VALUE -> 503;
      default -> 500;
    };
  }
}
