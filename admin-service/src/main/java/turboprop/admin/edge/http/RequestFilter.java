package turboprop.admin.edge.http;

import io.smallrye.common.vertx.ContextLocals;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Optional;
import turboprop.admin.base.api.ApiHosts;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.runtime.config.Configuration;

/**
 * Turns away requests with a foreign Host or Origin, and those that {@link ConnectionFilter} or the
 * {@link RequestAuthenticator} refuse, before any other route sees them. For the rest it sets the
 * {@link Caller}.
 */
@Singleton
public final class RequestFilter {
  private static final String CALLER = Caller.class.getName();
  private static final String ENDED = RequestFilter.class.getName();
  private static final String GRPC_REQUEST = LimitedGrpcRequest.class.getName();

  private final ApiHosts hosts;
  private final ConnectionFilter connections;
  private final RequestAuthenticator authenticator;
  private final RequestMemory memory;

  RequestFilter(
      Configuration configuration,
      ConnectionFilter connections,
      RequestAuthenticator authenticator,
      RequestMemory memory) {
    this.hosts = ApiHosts.read(configuration);
    this.connections = connections;
    this.authenticator = authenticator;
    this.memory = memory;
  }

  /** The caller of the current HTTP request. Vert.x gives each request a context of its own. */
  public static Caller caller() {
    return ContextLocals.get(CALLER, new Caller(Identity.NOBODY, ""));
  }

  /**
   * Runs the action when the current gRPC call's stream ends, for any reason. Vert.x's gRPC server
   * reports only a client that cancels, so the stream of a killed client would be held for ever.
   */
  public static void onGrpcCallEnd(Runnable action) {
    // Vert.x reports a dropped HTTP/2 stream as a success.
    ContextLocals.<Future<?>>get(ENDED).ifPresent(ended -> ended.onComplete(any -> action.run()));
  }

  void install(@Observes Router router) {
    router.route().order(Integer.MIN_VALUE).handler(context -> wrapGrpc(context, router));
    router.get("/healthcheck").handler(context -> context.reroute("/q/health/ready"));
  }

  /** A route cannot replace its request, so a gRPC call goes through the router again, wrapped. */
  private void wrapGrpc(RoutingContext context, Router router) {
    if (!ErrorResponses.isGrpc(context.request()) || grpcRequest().isPresent()) {
      admit(context);
      return;
    }
    var call = new LimitedGrpcRequest(context.vertx(), context.request(), memory);
    ContextLocals.put(GRPC_REQUEST, call);
    router.handle(call);
  }

  private static Optional<LimitedGrpcRequest> grpcRequest() {
    return ContextLocals.get(GRPC_REQUEST);
  }

  private void admit(RoutingContext context) {
    HttpServerRequest request = context.request();
    HostAndPort target = request.authority();
    if (target == null || !hosts.allowsHost(target.host())) {
      refuse(request, "This host name is not allowed. Add it to turboprop.admin.allowedHosts");
      return;
    }
    String authority = target.port() < 0 ? target.host() : target.host() + ":" + target.port();
    String origin = request.getHeader(HttpHeaders.ORIGIN);
    if (origin != null && !hosts.allowsOrigin(origin, authority)) {
      refuse(request, "Pages from another origin may not call this API");
      return;
    }
    identify(context, hosts.originOf(request.isSSL(), authority));
  }

  /** Quarkus has paused the request, so its body waits for whichever route takes it. */
  private void identify(RoutingContext context, String origin) {
    Context exchange = Vertx.currentContext();
    String path = context.normalizedPath();
    connections
        .admit(context.request().connection())
        .emitOn(step -> runOn(exchange, step))
        .chain(() -> authenticator.admit(context.request(), path, origin))
        .emitOn(step -> runOn(exchange, step))
        .subscribe()
        .with(
            identity -> {
              ContextLocals.put(CALLER, new Caller(identity, origin));
              grpcRequest().ifPresent(call -> watch(context, call, identity));
              context.next();
            },
            failure -> ErrorResponses.send(context.request(), failure));
  }

  private static void watch(RoutingContext context, LimitedGrpcRequest call, Identity identity) {
    if (identity.equals(Identity.NOBODY)) {
      call.limitAsAnonymous();
    }
    ContextLocals.put(ENDED, context.addEndHandler());
    StreamErrorFilter.protect(context.request().connection());
  }

  /** An answer that needed the OIDC issuer may arrive on the context of another request. */
  private static void runOn(Context exchange, Runnable step) {
    if (exchange.equals(Vertx.currentContext())) {
      step.run();
    } else {
      exchange.runOnContext(ignored -> step.run());
    }
  }

  private static void refuse(HttpServerRequest request, String reason) {
    ErrorResponses.send(request, new PermissionDenied(reason));
  }
}
