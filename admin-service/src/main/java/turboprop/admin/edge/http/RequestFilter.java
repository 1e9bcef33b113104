package turboprop.admin.edge.http;

import io.smallrye.common.vertx.ContextLocals;
import io.vertx.core.Context;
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
 * {@link RequestAuthenticator} refuse, before any other route sees them. The rest go on with their
 * {@link Caller} bound.
 */
@Singleton
public final class RequestFilter {
  private static final String CALLER = Caller.class.getName();
  private static final String METERED = LimitedGrpcRequest.class.getName();

  private final ApiHosts hosts;
  private final ConnectionFilter clients;
  private final RequestAuthenticator doorkeeper;
  private final RequestMemory room;

  RequestFilter(
      Configuration configuration,
      ConnectionFilter clients,
      RequestAuthenticator doorkeeper,
      RequestMemory room) {
    this.hosts = ApiHosts.read(configuration);
    this.clients = clients;
    this.doorkeeper = doorkeeper;
    this.room = room;
  }

  /** The caller of the current HTTP request. Vert.x gives each request a context of its own. */
  public static Caller caller() {
    return ContextLocals.get(CALLER, new Caller(Identity.NOBODY, ""));
  }

  void install(@Observes Router router) {
    router.route().order(Integer.MIN_VALUE).handler(context -> meter(context, router));
    router.get("/healthcheck").handler(context -> context.reroute("/q/health/ready"));
  }

  /** A route cannot swap its request, so a gRPC call goes through the router again, wrapped. */
  private void meter(RoutingContext context, Router router) {
    if (!ErrorResponses.isGrpc(context.request()) || metered().isPresent()) {
      admit(context);
      return;
    }
    var call = new LimitedGrpcRequest(context.vertx(), context.request(), room);
    ContextLocals.put(METERED, call);
    router.handle(call);
  }

  private static Optional<LimitedGrpcRequest> metered() {
    return ContextLocals.get(METERED);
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
    String scheme = request.isSSL() ? "https://" : "http://";
    identify(context, hosts.publicUrl().orElse(scheme + authority));
  }

  /** Quarkus has paused the request, so its body waits for whichever route takes it. */
  private void identify(RoutingContext context, String origin) {
    Context exchange = Vertx.currentContext();
    String path = context.normalizedPath();
    clients
        .admit(context.request().connection())
        .emitOn(step -> runOn(exchange, step))
        .chain(() -> doorkeeper.admit(context.request(), path, origin))
        .emitOn(step -> runOn(exchange, step))
        .subscribe()
        .with(
            identity -> {
              ContextLocals.put(CALLER, new Caller(identity, origin));
              if (identity.equals(Identity.NOBODY)) {
                metered().ifPresent(LimitedGrpcRequest::limitAsStranger);
              }
              context.next();
            },
            failure -> ErrorResponses.send(context.request(), failure));
  }

  /** An answer that needed the issuer may arrive on the context of another exchange. */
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
