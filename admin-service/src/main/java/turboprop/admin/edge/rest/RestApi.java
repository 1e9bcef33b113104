package turboprop.admin.edge.rest;

import com.google.common.base.Suppliers;
import com.google.protobuf.Message;
import com.google.rpc.Status;
import io.quarkus.vertx.http.runtime.RouteConstants;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.eclipse.microprofile.config.inject.ConfigProperty;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.api.HttpBodies;
import turboprop.admin.base.api.MessageParser;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.error.Unsupported;
import turboprop.admin.edge.grpc.Rpc;
import turboprop.admin.edge.grpc.RpcTable;
import turboprop.admin.edge.http.ErrorResponses;
import turboprop.admin.edge.http.Gzip;
import turboprop.admin.edge.http.RequestFilter;
import turboprop.admin.edge.http.RequestMemory;
import turboprop.admin.edge.http.StreamErrorFilter;
import turboprop.admin.edge.json.JsonReader;

/** Serves the {@link RouteTable}. Each call goes through the {@link RpcTable}, as with gRPC. */
@Singleton
final class RestApi {
  // Bodies have a size limit of their own, so these routes go ahead of Quarkus's.
  private static final int ORDER = RouteConstants.ROUTE_ORDER_UPLOAD_LIMIT - 1;

  private final RpcTable table;
  private final BodyConverter converter;
  private final RequestMemory memory;
  private final Supplier<byte[]> openApi;

  RestApi(
      RpcTable table,
      Vertx vertx,
      RequestMemory memory,
      @ConfigProperty(name = "quarkus.application.version") String version) {
    this.table = table;
    this.memory = memory;
    this.converter = new BodyConverter(vertx);
    this.openApi = Suppliers.memoize(() -> OpenApi.write(version));
  }

  void install(@Observes Router router) {
    router.route().order(ORDER).handler(this::dispatch);
  }

  private void dispatch(RoutingContext exchange) {
    String path = exchange.normalizedPath();
    if (ErrorResponses.isGrpc(exchange.request())) {
      exchange.next();
      return;
    }
    List<RestRoute> routes = RouteTable.at(path);
    if (routes.isEmpty() && !path.startsWith("/api/")) {
      exchange.next();
      return;
    }
    exchange
        .response()
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
        .putHeader("X-Content-Type-Options", "nosniff");
    StreamErrorFilter.protect(exchange.request().connection());
    String verb = exchange.request().method().name();
    routes.stream()
        .filter(route -> route.verb().equals(verb))
        .findFirst()
        .ifPresentOrElse(route -> serve(exchange, route), () -> serveOther(exchange, routes));
  }

  private void serveOther(RoutingContext exchange, List<RestRoute> others) {
    HttpServerRequest request = HttpBodies.discard(exchange.request());
    String asked = request.method() + " " + exchange.normalizedPath();
    if (asked.equals("GET " + RouteTable.OPENAPI)) {
      reply(exchange, "OpenAPI", BodyEncoding.JSON, Integer.MAX_VALUE, openApi);
    } else if (others.isEmpty()) {
      String text = "There is no route %s. %s lists them".formatted(asked, RouteTable.OPENAPI);
      ErrorResponses.send(request, new NotFound(text));
    } else {
      String verbs = others.stream().map(RestRoute::verb).collect(Collectors.joining(", "));
      request.response().putHeader(HttpHeaders.ALLOW, verbs);
      var refusal = new Unsupported("Cannot %s: it takes %s".formatted(asked, verbs));
      ErrorResponses.send(request, ErrorStatuses.of(asked, refusal), 405);
    }
  }

  private void serve(RoutingContext exchange, RestRoute route) {
    String action = route.method().getName();
    table
        .find(route.fullMethodName())
        .ifPresentOrElse(
            rpc -> call(exchange, route, rpc),
            () -> fail(exchange, action, new Unsupported(action + " is not implemented")));
  }

  private <Q extends Message> void call(RoutingContext exchange, RestRoute route, Rpc<Q, ?> rpc) {
    String action = route.method().getName();
    Caller caller = RequestFilter.caller();
    if (!route.hasBody()) {
      HttpBodies.discard(exchange.request());
    }
    Future<byte[]> body =
        route.hasBody() ? BodyReader.read(exchange, memory) : Future.succeededFuture(new byte[0]);
    body.compose(bytes -> converter.convert(bytes.length, () -> parse(exchange, route, rpc, bytes)))
        .onFailure(failure -> fail(exchange, action, failure))
        .onSuccess(
            request -> {
              if (route.method().isServerStreaming()) {
                new EventStream(exchange, action, caller, converter)
                    .send(rpc.call(request, caller));
              } else {
                answer(exchange, action, rpc, request, caller);
              }
            });
  }

  @SuppressWarnings("unchecked") // A message's builder builds messages of the same class.
  private static <Q extends Message> Q parse(
      RoutingContext exchange, RestRoute route, Rpc<Q, ?> rpc, byte[] body) {
    HttpServerRequest http = exchange.request();
    Message.Builder request;
    if (BodyEncoding.ofRequest(http.getHeader(HttpHeaders.CONTENT_TYPE)) == BodyEncoding.PROTOBUF) {
      request = MessageParser.parseRequest(rpc.prototype(), body).toBuilder();
    } else {
      request = rpc.prototype().newBuilderForType();
      JsonReader.merge(body, request);
    }
    String query = Objects.requireNonNullElse(http.query(), "");
    UrlParameters.bind(route, exchange.normalizedPath(), query, request);
    String lastEventId = http.getHeader("Last-Event-ID");
    if (lastEventId != null && !lastEventId.isEmpty()) {
      EventIds.resume(request, lastEventId);
    }
    return (Q) request.build();
  }

  /** The handler runs to its end, so that a client that leaves cannot cut a change in half. */
  private <Q extends Message> void answer(
      RoutingContext exchange, String action, Rpc<Q, ?> rpc, Q request, Caller caller) {
    Context context = Vertx.currentContext();
    BodyEncoding encoding = encodingOfReply(exchange.request());
    rpc.call(request, caller)
        .collect()
        .last()
        .emitOn(step -> context.runOnContext(ignored -> step.run()))
        .subscribe()
        .with(
            reply ->
                reply(
                    exchange,
                    action,
                    encoding,
                    reply.getSerializedSize(),
                    () -> encoding.write(reply)),
            failure -> fail(exchange, action, failure));
  }

  private void reply(
      RoutingContext exchange,
      String action,
      BodyEncoding encoding,
      int size,
      Supplier<byte[]> body) {
    boolean compress = BodyConverter.isLarge(size) && Gzip.isAccepted(exchange.request());
    converter
        .convert(size, () -> compress ? Gzip.quickly(body.get()) : body.get())
        .onFailure(failure -> fail(exchange, action, failure))
        .onSuccess(
            bytes -> {
              if (compress) {
                exchange.response().putHeader(HttpHeaders.CONTENT_ENCODING, "gzip");
              }
              exchange
                  .response()
                  .putHeader(HttpHeaders.CONTENT_TYPE, encoding.mediaType())
                  .end(Buffer.buffer(bytes));
            });
  }

  private static void fail(RoutingContext exchange, String action, Throwable failure) {
    HttpServerRequest request = exchange.request();
    Status status = ErrorStatuses.of(action, failure);
    if (encodingOfReply(request) != BodyEncoding.PROTOBUF) {
      ErrorResponses.send(request, status);
      return;
    }
    HttpBodies.discard(request)
        .response()
        .setStatusCode(ErrorResponses.httpCode(status))
        .putHeader(HttpHeaders.CONTENT_TYPE, BodyEncoding.PROTOBUF.mediaType())
        .end(Buffer.buffer(status.toByteArray()));
  }

  private static BodyEncoding encodingOfReply(HttpServerRequest request) {
    return BodyEncoding.ofReply(
        request.getHeader(HttpHeaders.ACCEPT), request.getHeader(HttpHeaders.CONTENT_TYPE));
  }
}
