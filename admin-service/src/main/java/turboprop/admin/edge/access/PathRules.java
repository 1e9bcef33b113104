package turboprop.admin.edge.access;

import java.util.List;
import java.util.Set;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.edge.rest.RestRoute;
import turboprop.admin.edge.rest.RouteTable;

/**
 * What each HTTP path needs of its caller, before any body is read. A call of an RPC, by gRPC or
 * REST, is checked again by the {@link RpcRules} once its request is known.
 */
public record PathRules(RpcRules rules, boolean publicMetrics) {
  /** The signature in a signed URL is its credential. Clients send no token with it. */
  private static final String SIGNED_URLS = "/blobs/";

  private static final String METRICS = "/q/metrics";
  private static final Set<String> HEALTH =
      Set.of(
          "/healthcheck",
          "/q/health",
          "/q/health/live",
          "/q/health/ready",
          "/q/health/started",
          "/q/health/group/serving",
          "/grpc.health.v1.Health/Check",
          "/grpc.health.v1.Health/Watch");

  /** These routes check their own credentials. */
  private static final Set<String> SIGN_IN =
      Set.of(
          "/login",
          "/callback",
          "/logout",
          "/.well-known/openid-configuration",
          "/oauth2/authorize",
          "/oauth2/device",
          "/oauth2/device_authorization",
          "/oauth2/jwks",
          "/oauth2/task_token",
          "/oauth2/token");

  private static final Set<String> DESCRIPTIONS =
      Set.of(
          RouteTable.OPENAPI,
          "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
          "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo");

  /** Whether a normalised path is served without a look at any token. */
  public boolean isOpen(String path) {
    return HEALTH.contains(path)
        || path.startsWith(SIGNED_URLS)
        || (publicMetrics && path.equals(METRICS))
        || SIGN_IN.contains(path)
        || isConsole(path)
        || methodsAt(path).stream().allMatch(rules::isOpen);
  }

  /** Throws unless this signed-in caller may go on to a path that is not open. */
  public void check(String path, Identity identity) {
    if (path.equals(METRICS) && identity.task().isEmpty()) {
      RequiredRole.everywhere(Role.VIEWER).require("Reading metrics", identity);
    } else if (!DESCRIPTIONS.contains(path) && !methodsAt(path).stream().allMatch(rules::covers)) {
      throw new PermissionDenied("No role may call " + path);
    }
  }

  /** The console's files hold no data. It starts the sign-in itself when the API refuses it. */
  private static boolean isConsole(String path) {
    return path.equals("/") || path.equals("/console") || path.startsWith("/console/");
  }

  /** The RPCs at a path. Never empty: a path that is no REST route counts as a gRPC method. */
  private static List<String> methodsAt(String path) {
    List<String> methods = RouteTable.at(path).stream().map(RestRoute::fullMethodName).toList();
    return methods.isEmpty() ? List.of(path.substring(1)) : methods;
  }
}
