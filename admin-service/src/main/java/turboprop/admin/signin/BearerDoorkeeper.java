package turboprop.admin.signin;

import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.admin.access.Routes;
import turboprop.admin.api.Identity;
import turboprop.admin.api.Unauthenticated;
import turboprop.admin.http.Doorkeeper;

/** Asks for a bearer token on every path that is not open. */
final class BearerDoorkeeper implements Doorkeeper {
  private static final Pattern BEARER = Pattern.compile("(?i)bearer +(\\S+) *");

  private final Routes routes;
  private final String tokenHeader;
  private final Issuer issuer;

  BearerDoorkeeper(Routes routes, String tokenHeader, Issuer issuer) {
    this.routes = routes;
    this.tokenHeader = tokenHeader;
    this.issuer = issuer;
  }

  /** A stale token is ignored on an open path, where a client learns how to get a new one. */
  @Override
  public Uni<Identity> admit(String path, MultiMap headers) {
    if (routes.isOpen(path)) {
      return Uni.createFrom().item(Identity.NOBODY);
    }
    return token(headers)
        .map(issuer::verify)
        .orElseGet(
            () -> Uni.createFrom().failure(new Unauthenticated("Sign in: this call needs a token")))
        .invoke(identity -> routes.check(path, identity));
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
