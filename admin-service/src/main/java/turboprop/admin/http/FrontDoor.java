package turboprop.admin.http;

import io.grpc.Status;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import turboprop.admin.api.Caller;
import turboprop.runtime.config.Configuration;

/** Turns away requests with a foreign Host or Origin, before any other route sees them. */
@Singleton
final class FrontDoor {
  private final Hosts hosts;

  FrontDoor(Configuration configuration) {
    hosts = Hosts.read(configuration);
  }

  void install(@Observes Router router) {
    router.route().order(Integer.MIN_VALUE).handler(this::admit);
    router.get("/healthcheck").handler(context -> context.reroute("/q/health/ready"));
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
    request.headers().set(Caller.ORIGIN_HEADER, hosts.publicUrl().orElse(scheme + authority));
    context.next();
  }

  private static void refuse(HttpServerRequest request, String reason) {
    request.resume();
    String type = request.getHeader(HttpHeaders.CONTENT_TYPE);
    if (type != null && type.startsWith("application/grpc")) {
      request
          .response()
          .putHeader(HttpHeaders.CONTENT_TYPE, "application/grpc")
          .putHeader("grpc-status", Integer.toString(Status.Code.PERMISSION_DENIED.value()))
          .putHeader("grpc-message", reason)
          .end();
    } else {
      request
          .response()
          .setStatusCode(403)
          .putHeader(HttpHeaders.CONTENT_TYPE, "text/plain")
          .end(reason + "\n");
    }
  }
}
