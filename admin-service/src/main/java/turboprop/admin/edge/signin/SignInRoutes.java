package turboprop.admin.edge.signin;

import com.google.common.html.HtmlEscapers;
import com.google.common.net.PercentEscaper;
import com.google.rpc.Status;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.function.Function;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.http.ErrorResponses;
import turboprop.admin.edge.http.RequestFilter;

/** The pages that a browser visits to sign in and out. With sign-in off they lead straight back. */
@Singleton
final class SignInRoutes {
  private static final String HOME = "/console/";
  private static final int MAX_PATH_BYTES = 1500;
  private static final PercentEscaper PATH = new PercentEscaper("-._~!$&'()*+,;=:@/?#%", false);
  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
      <title>Turboprop</title><h1>%s</h1><p>%s</p><p><a href="/login">Sign in</a></p></html>
      """;

  private final boolean isOn;
  private final BrowserSessions sessions;

  SignInRoutes(SecuritySettings settings, BrowserSessions sessions) {
    this.isOn = settings.issuer().isPresent();
    this.sessions = sessions;
  }

  void install(@Observes Router router) {
    router.get("/login").handler(exchange -> serve(exchange, this::login));
    router.get(BrowserSessions.CALLBACK).handler(exchange -> serve(exchange, this::callback));
    router.get("/logout").handler(exchange -> serve(exchange, this::logout));
  }

  /** The path asked for, or the console if a browser could read that path as another host's. */
  static String returnPath(String asked, String origin) {
    String path = asked.startsWith(origin + "/") ? asked.substring(origin.length()) : asked;
    boolean isOurs =
        path.startsWith("/")
            && !path.startsWith("//")
            && path.chars().noneMatch(c -> c == '\\' || Character.isISOControl(c));
    String escaped = isOurs ? PATH.escape(path) : HOME;
    return escaped.length() <= MAX_PATH_BYTES ? escaped : HOME;
  }

  private Uni<Optional<String>> login(BrowserCookies browser) {
    return sessions.begin(browser, returnPath(browser)).map(Optional::of);
  }

  private Uni<Optional<String>> callback(BrowserCookies browser) {
    String error = browser.request().getParam("error", "");
    if (!error.isEmpty()) {
      // Anyone can send a browser here, so the page quotes no more than an error's code.
      throw new Unauthenticated(
          "The issuer refused: " + (error.matches("\\w{1,64}") ? error : "no reason given"));
    }
    return sessions
        .finish(
            browser,
            browser.request().getParam("state", ""),
            browser.request().getParam("code", ""))
        .map(Optional::of);
  }

  private Uni<Optional<String>> logout(BrowserCookies browser) {
    if (browser.wasSentByAnotherPage()) {
      throw new PermissionDenied("Another site's page may not sign you out");
    }
    return sessions.end(browser);
  }

  /** A step returns the URL to redirect to, or nothing to show the signed-out page. */
  private void serve(
      RoutingContext exchange, Function<BrowserCookies, Uni<Optional<String>>> step) {
    var browser = new BrowserCookies(exchange.request(), RequestFilter.caller().origin());
    HttpServerResponse response =
        exchange
            .response()
            .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
            .putHeader("Referrer-Policy", "no-referrer");
    Uni.createFrom()
        .<Optional<String>>deferred(
            () ->
                isOn
                    ? step.apply(browser)
                    : Uni.createFrom().item(Optional.of(returnPath(browser))))
        .subscribe()
        .with(
            next ->
                next.ifPresentOrElse(
                    url -> response.setStatusCode(302).putHeader(HttpHeaders.LOCATION, url).end(),
                    () -> page(response, "Signed out", "This browser's session has ended.")),
            failure -> {
              Status status = ErrorStatuses.of("Signing in", failure);
              response.setStatusCode(ErrorResponses.httpCode(status));
              page(response, "That did not work", status.getMessage() + ".");
            });
  }

  private static String returnPath(BrowserCookies browser) {
    return returnPath(browser.request().getParam("redirect_url", HOME), browser.origin());
  }

  private static void page(HttpServerResponse response, String title, String text) {
    response
        .putHeader(HttpHeaders.CONTENT_TYPE, "text/html; charset=utf-8")
        .putHeader("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
        .putHeader("X-Content-Type-Options", "nosniff")
        .end(PAGE.formatted(title, HtmlEscapers.htmlEscaper().escape(text)));
  }
}
