package turboprop.admin.edge.browser;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import org.jboss.logging.Logger;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.edge.browser.CodeFlow.Tokens;
import turboprop.admin.edge.oidc.OidcProvider;

/** Browsers' sessions. A session is kept in encrypted cookies, so any replica can serve it. */
public final class BrowserSessions {
  static final String CALLBACK = "/callback";

  private static final Logger LOG = Logger.getLogger(BrowserSessions.class);
  private static final Duration TIME_TO_SIGN_IN = Duration.ofMinutes(15);
  private static final Duration IDLE_LIFETIME = Duration.ofDays(1);
  private static final SecureRandom RANDOM = new SecureRandom();

  /** The refresh token is empty if the provider gave none. */
  private record SessionContent(String kept, String refresh) {}

  private final CodeFlow flow;
  private final SessionBasis basis;
  private final CookieCipher states;
  private final CookieCipher sessions;

  /** A refresh token may be valid only once, so a page's parallel requests share its renewal. */
  private final Cache<String, Uni<SessionContent>> renewals =
      CacheBuilder.newBuilder().maximumSize(1000).expireAfterWrite(Duration.ofSeconds(20)).build();

  public BrowserSessions(CodeFlow flow, SessionBasis basis, DerivedKeys keys) {
    this.flow = flow;
    this.basis = basis;
    this.states = new CookieCipher(() -> keys.derive("sign-in state"));
    this.sessions = new CookieCipher(() -> keys.derive("session"));
  }

  /** Returns the issuer's sign-in URL. Tabs that sign in at the same time share one nonce. */
  public Uni<String> begin(BrowserCookies browser, String returnPath) {
    String nonce = browser.nonce().orElseGet(BrowserSessions::secret);
    browser.keepNonce(nonce, TIME_TO_SIGN_IN);
    String verifier = secret();
    var state = JsonObject.of("mark", nonce, "verifier", verifier, "path", returnPath);
    String envelope = states.encrypt(state, Instant.now().plus(TIME_TO_SIGN_IN));
    return flow.signInUrl(browser.origin() + CALLBACK, envelope, verifier);
  }

  /** Redeems the code, sets the cookies, and returns the path that the browser first asked for. */
  Uni<String> finish(BrowserCookies browser, String encryptedState, String code) {
    JsonObject state =
        states
            .decrypt(encryptedState, Instant.now())
            .filter(opened -> browser.nonce().equals(Optional.of(opened.getString("mark"))))
            .orElseThrow(
                () ->
                    new Unauthenticated(
                        "This browser began no such sign-in at %s in the last %d minutes"
                            .formatted(browser.origin(), TIME_TO_SIGN_IN.toMinutes())));
    String verifier = state.getString("verifier");
    return flow.redeem(code, browser.origin() + CALLBACK, verifier)
        .chain(tokens -> content(tokens, Optional.of(CodeFlow.challenge(verifier))))
        .chain(content -> keep(browser, content))
        .replaceWith(state.getString("path"));
  }

  public Uni<Identity> identify(BrowserCookies browser) {
    return Uni.createFrom().deferred(() -> identifyNow(browser));
  }

  private Uni<Identity> identifyNow(BrowserCookies browser) {
    JsonObject session =
        open(browser).orElseThrow(() -> new Unauthenticated("Sign in: this call needs a token"));
    browser.requireOwnPageForChanges();
    String refresh = session.getString("refresh");
    if (refresh.isEmpty() || Instant.now().getEpochSecond() < session.getLong("renew")) {
      return basis.identify(session.getString("access"));
    }
    return renewal(refresh).chain(content -> keep(browser, content));
  }

  /** Returns the issuer's sign-out URL, if it has one and is reachable. */
  Uni<Optional<String>> end(BrowserCookies browser) {
    browser.keepSession("");
    String refresh = open(browser).map(session -> session.getString("refresh")).orElse("");
    Uni<?> revoked = refresh.isEmpty() ? Uni.createFrom().voidItem() : flow.revoke(refresh);
    return revoked
        .onFailure()
        .invoke(failure -> LOG.debugf("Cannot revoke a refresh token: %s", failure.getMessage()))
        .onFailure()
        .recoverWithNull()
        .chain(flow::signOutUrl)
        .onFailure(Unavailable.class)
        .recoverWithItem(Optional.empty());
  }

  private Optional<JsonObject> open(BrowserCookies browser) {
    return browser.session().flatMap(envelope -> sessions.decrypt(envelope, Instant.now()));
  }

  private Uni<SessionContent> renewal(String refresh) {
    return renewals
        .asMap()
        .computeIfAbsent(
            refresh,
            token ->
                flow.refresh(token)
                    .chain(tokens -> content(tokens, Optional.empty()))
                    .onFailure(Unavailable.class)
                    .invoke(() -> renewals.invalidate(token))
                    .memoize()
                    .indefinitely());
  }

  private Uni<SessionContent> content(Tokens tokens, Optional<String> nonce) {
    return basis.toKeep(tokens, nonce).map(kept -> new SessionContent(kept, tokens.refresh()));
  }

  private Uni<Identity> keep(BrowserCookies browser, SessionContent content) {
    return basis
        .identify(content.kept())
        .invoke(
            identity -> {
              long renew = identity.expiry().minus(OidcProvider.CLOCK_SKEW).getEpochSecond();
              var session =
                  JsonObject.of(
                      "access", content.kept(), "refresh", content.refresh(), "renew", renew);
              browser.keepSession(sessions.encrypt(session, Instant.now().plus(IDLE_LIFETIME)));
            });
  }

  private static String secret() {
    byte[] bytes = new byte[32];
    RANDOM.nextBytes(bytes);
    return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
  }
}
