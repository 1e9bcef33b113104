package turboprop.admin.edge.signin;

import io.smallrye.mutiny.Uni;
import io.vertx.core.MultiMap;
import io.vertx.core.http.HttpServerRequest;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import turboprop.admin.base.api.Identity;
import turboprop.admin.edge.access.PathRules;
import turboprop.admin.edge.browser.BrowserCookies;
import turboprop.admin.edge.http.RequestAuthenticator;

/** Asks for a token, or a browser's session, on every path that is not open. */
record TokenAuthenticator(PathRules paths, SignIn signIn) implements RequestAuthenticator {
  private static final Pattern BEARER = Pattern.compile("(?i)bearer +(\\S+) *");
  private static final Pattern ID_TOKEN = Pattern.compile("(?i)idtoken +(\\S+) *");

  /** A stale token is ignored on an open path, where a client learns how to get a new one. */
  @Override
  public Uni<Identity> admit(HttpServerRequest request, String path, String origin) {
    if (paths.isOpen(path)) {
      return Uni.createFrom().item(Identity.NOBODY);
    }
    return token(request.headers(), BEARER)
        .map(signIn::verifyBearer)
        .or(() -> token(request.headers(), ID_TOKEN).map(signIn::verifyIdToken))
        .orElseGet(() -> signIn.sessions().identify(new BrowserCookies(request, origin)))
        .invoke(identity -> paths.check(path, identity));
  }

  private Optional<String> token(MultiMap headers, Pattern scheme) {
    return signIn.settings().tokenHeaders().stream()
        .flatMap(name -> headers.getAll(name).stream())
        .map(scheme::matcher)
        .filter(Matcher::matches)
        .map(match -> match.group(1))
        .findFirst();
  }
}
