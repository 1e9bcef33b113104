package turboprop.admin.edge.signin;

import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpServerRequest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.admin.base.api.Identity;
import turboprop.admin.edge.access.PathRules;
import turboprop.admin.edge.http.RequestAuthenticator;

/** Asks for a bearer token, or a browser's session, on every path that is not open. */
record TokenAuthenticator(
    PathRules paths, String tokenHeader, OidcIssuer issuer, BrowserSessions sessions)
    implements RequestAuthenticator {
  private static final Pattern BEARER = Pattern.compile("(?i)bearer +(\\S+) *");

  /** A stale token is ignored on an open path, where a client learns how to get a new one. */
  @Override
  public Uni<Identity> admit(HttpServerRequest request, String path, String origin) {
    if (paths.isOpen(path)) {
      return Uni.createFrom().item(Identity.NOBODY);
    }
    return token(request.headers())
        .map(issuer::verify)
        .orElseGet(
            () ->
                Uni.createFrom()
                    .deferred(() -> sessions.identify(new BrowserCookies(request, origin))))
        .invoke(identity -> paths.check(path, identity));
  }

  /** The advertised header comes first, since a proxy may use the standard one for itself. */
  private Optional<String> token(MultiMap headers) {
    return Stream.of(tokenHeader, "authorization")
        .flatMap(name -> headers.getAll(name).stream())
        .map(BEARER::matcher)
        .filter(Matcher::matches)
        .map(bearer -> bearer.group(1))
        .findFirst();
  }
}
