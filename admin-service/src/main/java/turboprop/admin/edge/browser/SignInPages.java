package turboprop.admin.edge.browser;

import com.google.common.html.HtmlEscapers;
import com.google.rpc.Status;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.function.Function;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.api.HttpBodies;
import turboprop.admin.edge.http.ErrorResponses;
import turboprop.admin.edge.http.RateLimit;
import turboprop.admin.edge.http.RequestFilter;

/** Answers a browser that is signing in, with a redirect or a plain page. */
public record SignInPages(RateLimit limit) {
  public static final String SIGN_IN_LINK = "<p><a href=\"/login\">Sign in</a></p>";

  private static final String PAGE =
      """
      <!doctype html>
      <html lang="en"><meta charset="utf-8"><meta name="color-scheme" content="light dark">
      <meta name="viewport" content="width=device-width"><title>Turboprop</title><h1>%s</h1>%s</html>
      """;

  /** Ends the response. */
  public interface PageAnswer {
    void send(HttpServerResponse response);
  }

  public static PageAnswer redirect(String url) {
    return response ->
        response
            .setStatusCode(302)
            .putHeader("Referrer-Policy", "no-referrer")
            .putHeader(HttpHeaders.LOCATION, url)
            .end();
  }

  /** Both parts are HTML. Under the policy {@code no-referrer}, a form would send no Origin. */
  public static PageAnswer page(String title, String body) {
    return response ->
        response
            .putHeader(HttpHeaders.CONTENT_TYPE, "text/html; charset=utf-8")
            .putHeader(
                "Content-Security-Policy",
                "default-src 'none'; form-action 'self'; frame-ancestors 'none'")
            .putHeader("Referrer-Policy", "same-origin")
            .putHeader("X-Content-Type-Options", "nosniff")
            .end(PAGE.formatted(title, body));
  }

  public static String escape(String text) {
    return HtmlEscapers.htmlEscaper().escape(text);
  }

  /** Runs the step at once, unless the caller is over the limit. A failure becomes a page. */
  public void serve(RoutingContext exchange, Function<BrowserCookies, Uni<PageAnswer>> step) {
    var browser = new BrowserCookies(exchange.request(), RequestFilter.caller().origin());
    HttpServerResponse response =
        exchange.response().putHeader(HttpHeaders.CACHE_CONTROL, "no-store");
    Uni.createFrom()
        .<PageAnswer>deferred(
            () -> {
              limit.admit(exchange.request());
              return step.apply(browser);
            })
        .subscribe()
        .with(
            answer -> answer.send(response),
            failure -> {
              Status status = ErrorStatuses.of("Signing in", failure);
              response.setStatusCode(ErrorResponses.httpCode(status));
              page(
                      "That did not work",
                      "<p>%s.</p>%s".formatted(escape(status.getMessage()), SIGN_IN_LINK))
                  .send(response);
            });
    HttpBodies.discard(exchange.request());
  }
}
