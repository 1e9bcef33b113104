package turboprop.admin.edge.authserver;

import static turboprop.admin.edge.browser.SignInPages.escape;

import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.browser.BrowserCookies;
import turboprop.admin.edge.browser.BrowserSessions;
import turboprop.admin.edge.browser.SignInPages;
import turboprop.admin.edge.browser.SignInPages.PageAnswer;
import turboprop.admin.edge.browser.SignInRoutes;
import turboprop.admin.edge.http.RateLimit;

/** The pages at which a person lets a client act for them. Each first signs the browser in. */
final class ApprovalPages {
  static final String AUTHORIZE = "/oauth2/authorize";
  static final String DEVICE = "/oauth2/device";

  private static final String ASK_FOR_CODE =
      """
      <form action="%s"><label>The code that your terminal shows
      <input name="user_code" required autofocus autocomplete="off"></label> <button>Continue</button></form>
      """
          .formatted(DEVICE);

  /** Anyone can send a person a link with their own device's code, so the person must confirm. */
  private static final String CONFIRM =
      """
      <p>The program <b>%1$s</b> asks to act as <b>%2$s</b>, with all of your roles.</p>
      <p>Allow it only if you started it yourself, and it shows the code <b>%3$s</b>.</p>
      <form method="post" action="%4$s"><input type="hidden" name="user_code" value="%3$s">
      <button name="answer" value="allow">Allow</button> <button name="answer" value="refuse">Refuse</button></form>
      """;

  private final Map<String, StaticClient> clients;
  private final BrowserSessions sessions;
  private final SignIns signIns;

  /** A user code is short enough to guess, given many tries. */
  private final RateLimit guesses = new RateLimit("codes entered", 20, Duration.ofSeconds(6));

  /** Each code takes a row, and some providers let anyone sign in. */
  private final RateLimit codes = new RateLimit("sign-ins", 60, Duration.ofSeconds(2));

  ApprovalPages(Map<String, StaticClient> clients, BrowserSessions sessions, SignIns signIns) {
    this.clients = clients;
    this.sessions = sessions;
    this.signIns = signIns;
  }

  /** As in Flyte there is nothing to confirm: the code goes only to the client's own address. */
  Uni<PageAnswer> authorize(BrowserCookies browser) {
    CodeRequest request = CodeRequest.parse(query(browser), clients);
    return signedIn(
        browser,
        AUTHORIZE,
        person -> {
          codes.admit(person.subject());
          return signIns
              .beginWithCode(request, new TokenClaims(person.claims()))
              .map(code -> SignInPages.redirect(request.answer(code)));
        });
  }

  Uni<PageAnswer> showDevice(BrowserCookies browser) {
    String userCode = OAuthForm.parse(query(browser)).text("user_code");
    return signedIn(
        browser,
        DEVICE,
        person ->
            userCode.isEmpty()
                ? Uni.createFrom().item(SignInPages.page("Sign in a device", ASK_FOR_CODE))
                : confirmation(person, userCode));
  }

  /** The session refuses a form that another origin's page has sent. */
  Uni<PageAnswer> answerDevice(BrowserCookies browser, OAuthForm form) {
    boolean allows = form.text("answer").equals("allow");
    return sessions
        .identify(browser)
        .invoke(person -> guesses.admit(person.subject()))
        .map(person -> Optional.of(new TokenClaims(person.claims())).filter(claims -> allows))
        .chain(person -> signIns.answerDevice(form.text("user_code"), person))
        .map(
            wasWaiting -> {
              if (!wasWaiting) {
                throw noDevice();
              }
              return SignInPages.page(
                  allows ? "The device is signed in" : "The device was refused",
                  "<p>You can close this page.</p>");
            });
  }

  private Uni<PageAnswer> confirmation(Identity person, String userCode) {
    guesses.admit(person.subject());
    // The page repeats the code, so it must not carry a message of the link's author.
    if (!userCode.matches("[A-Za-z]{4}[ -]?[A-Za-z]{4}")) {
      throw noDevice();
    }
    return signIns
        .waitingClient(userCode)
        .map(found -> found.orElseThrow(ApprovalPages::noDevice))
        .map(
            client ->
                CONFIRM.formatted(escape(client), escape(name(person)), escape(userCode), DEVICE))
        .map(body -> SignInPages.page("Sign in a device", body));
  }

  /** Without a session, the browser signs in and then repeats its request. */
  private Uni<PageAnswer> signedIn(
      BrowserCookies browser, String path, Function<Identity, Uni<PageAnswer>> step) {
    String again = SignInRoutes.returnPath(path + "?" + query(browser), browser.origin());
    if (!again.startsWith(path)) {
      throw new InvalidRequest(
          "The address must be percent-encoded, and take at most %d bytes"
              .formatted(SignInRoutes.MAX_PATH_BYTES));
    }
    return sessions
        .identify(browser)
        .map(Optional::of)
        .onFailure(Unauthenticated.class)
        .recoverWithItem(Optional.empty())
        .chain(
            person ->
                person
                    .map(step)
                    .orElseGet(() -> sessions.begin(browser, again).map(SignInPages::redirect)));
  }

  private static String name(Identity person) {
    return Stream.of("email", "preferred_username", "name")
        .map(new TokenClaims(person.claims())::text)
        .filter(name -> !name.isEmpty())
        .findFirst()
        .orElse(person.subject());
  }

  private static String query(BrowserCookies browser) {
    return Objects.requireNonNullElse(browser.request().query(), "");
  }

  private static NotFound noDevice() {
    return new NotFound("No device is waiting with this code. It may have expired");
  }
}
