package turboprop.admin.edge.signin;

import flyteidl.service.OAuth2MetadataResponse;
import io.smallrye.mutiny.Uni;
import io.vertx.ext.web.Router;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.InstantSource;
import java.util.Optional;
import java.util.Set;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.edge.access.TokenPolicy;
import turboprop.admin.edge.authserver.AuthServer;
import turboprop.admin.edge.authserver.AuthServerSettings;
import turboprop.admin.edge.browser.BrowserSessions;
import turboprop.admin.edge.browser.CodeFlow;
import turboprop.admin.edge.browser.IdTokens;
import turboprop.admin.edge.browser.SessionBasis;
import turboprop.admin.edge.browser.SignInPages;
import turboprop.admin.edge.oidc.Jwt.VerifiedToken;
import turboprop.admin.edge.oidc.OidcProvider;
import turboprop.admin.edge.tasktoken.TaskTokenRoute;
import turboprop.admin.edge.tasktoken.TaskTokens;

/** The parts of sign-in, put together as the settings say. It exists only when sign-in is on. */
final class SignIn implements AutoCloseable {
  private final IssuerSettings settings;
  private final TokenPolicy policy;
  private final DerivedKeys keys;
  private final Optional<OidcProvider> external;
  private final Optional<AuthServer> self;
  private final Optional<IdTokens> idTokens;
  private final BrowserSessions sessions;
  private final TaskTokens taskTokens;

  /** Blocks while it reads the key files. It reaches no provider, and derives no key yet. */
  SignIn(
      IssuerSettings settings,
      TokenPolicy policy,
      Vertx vertx,
      SqlClient sql,
      DerivedKeys keys,
      InstantSource clock) {
    this.settings = settings;
    this.policy = policy;
    this.keys = keys;
    this.external =
        settings.external().map(server -> new OidcProvider(vertx, server.provider(), clock));
    this.self = settings.self().map(own -> new AuthServer(own, sql, keys, clock));
    this.taskTokens = new TaskTokens(sql, keys, settings.taskTokenLifespan(), clock);

    BrowserSettings browser = settings.browser();
    Set<String> programs = settings.self().map(AuthServerSettings::programs).orElse(Set.of());
    Optional<OidcProvider> ofPeople =
        browser.provider().map(provider -> new OidcProvider(vertx, provider, clock));
    this.idTokens =
        ofPeople.map(
            provider -> new IdTokens(provider, browser.given().id(), policy, programs, clock));
    this.sessions =
        new BrowserSessions(
            new CodeFlow(ofPeople.orElseGet(external::orElseThrow), browser.client()),
            idTokens.isPresent()
                ? idTokens.get()
                : SessionBasis.accessToken(this::verifyAccessToken),
            browser.cookieKeys(keys));
  }

  IssuerSettings settings() {
    return settings;
  }

  BrowserSessions sessions() {
    return sessions;
  }

  Optional<AuthServer> authServer() {
    return self;
  }

  void prefetchKeys() {
    external.ifPresent(OidcProvider::prefetch);
    idTokens.map(IdTokens::provider).ifPresent(OidcProvider::prefetch);
  }

  Uni<Identity> verifyBearer(String token) {
    return TaskTokens.looksLikeOne(token) ? taskTokens.verify(token) : verifyAccessToken(token);
  }

  Uni<Identity> verifyIdToken(String token) {
    return idTokens.isPresent()
        ? idTokens.get().verify(token)
        : Uni.createFrom()
            .failure(new Unauthenticated("Send an access token: no provider of ID tokens is set"));
  }

  Uni<OAuth2MetadataResponse> metadata(String origin) {
    return self.isPresent()
        ? Uni.createFrom().item(self.get().metadata(origin))
        : external.orElseThrow().document().map(document -> document.relayed());
  }

  void install(Router router, SignInPages pages) {
    new TaskTokenRoute(keys, taskTokens, pages.limit()).install(router);
    self.ifPresent(server -> server.install(router, sessions, pages));
    String document =
        settings
            .browser()
            .provider()
            .orElseGet(() -> settings.external().orElseThrow().provider())
            .documents()
            .get(0)
            .toString();
    router
        .get("/.well-known/openid-configuration")
        .handler(
            exchange ->
                pages.serve(
                    exchange, browser -> Uni.createFrom().item(SignInPages.redirect(document))));
  }

  @Override
  public void close() {
    self.ifPresent(AuthServer::close);
  }

  private Uni<Identity> verifyAccessToken(String token) {
    Uni<VerifiedToken> verified =
        self.isPresent()
            ? Uni.createFrom().item(() -> self.orElseThrow().verify(token))
            : external
                .orElseThrow()
                .verify(token)
                .map(jwt -> jwt.requireAudience(settings.external().orElseThrow().audiences()));
    return verified.map(jwt -> policy.identify(jwt.claims(), jwt.expiry()));
  }
}
