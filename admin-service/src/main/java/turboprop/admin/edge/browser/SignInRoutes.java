package turboprop.admin.edge.browser;

import com.google.common.net.PercentEscaper;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.Router;
import java.util.Optional;
import java.util.function.BiFunction;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.browser.SignInPages.PageAnswer;

/**
 * The pages that a browser visits to sign in and out.
 *
 * @param sessions empty where sign-in is off. The pages then lead straight back
 */
public record SignInRoutes(Optional<BrowserSessions> sessions, SignInPages pages) {
  public static final int MAX_PATH_BYTES = 1500;

  private static final String HOME = "/console/";
  private static final PercentEscaper PATH = new PercentEscaper("-._~!$&'()*+,;=:@/?#%", false);

  public void install(Router router) {
    route(
        router,
        "/login",
        (on, browser) -> on.begin(browser, returnPath(browser)).map(SignInPages::redirect));
    route(router, BrowserSessions.CALLBACK, SignInRoutes::callback);
    route(router, "/logout", SignInRoutes::logout);
  }

  /** The path asked for, or the console if a browser could read that path as another host's. */
  public static String returnPath(String asked, String origin) {
    String path = asked.startsWith(origin + "/") ? asked.substring(origin.length()) : asked;
    boolean isOurs =
        path.startsWith("/")
            && !path.startsWith("//")
            && path.chars().noneMatch(c -> c == '\\' || Character.isISOControl(c));
    String escaped = isOurs ? PATH.escape(path) : HOME;
    return escaped.length() <= MAX_PATH_BYTES ? escaped : HOME;
  }

  private static Uni<PageAnswer> callback(BrowserSessions sessions, BrowserCookies browser) {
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
        .map(SignInPages::redirect);
  }

  private static Uni<PageAnswer> logout(BrowserSessions sessions, BrowserCookies browser) {
    if (browser.wasSentByAnotherPage()) {
      throw new PermissionDenied("Another site's page may not sign you out");
    }
    PageAnswer signedOut =
        SignInPages.page(
            "Signed out", "<p>This browser's session has ended.</p>" + SignInPages.SIGN_IN_LINK);
    return sessions.end(browser).map(next -> next.map(SignInPages::redirect).orElse(signedOut));
  }

  private void route(
      Router router,
      String path,
      BiFunction<BrowserSessions, BrowserCookies, Uni<PageAnswer>> step) {
    router
        .get(path)
        .handler(
            exchange ->
                pages.serve(
                    exchange,
                    browser ->
                        sessions.isPresent()
                            ? step.apply(sessions.get(), browser)
                            : Uni.createFrom().item(SignInPages.redirect(returnPath(browser)))));
  }

  private static String returnPath(BrowserCookies browser) {
    return returnPath(browser.request().getParam("redirect_url", HOME), browser.origin());
  }
}
