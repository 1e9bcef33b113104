package turboprop.admin.edge.authserver;

import com.nimbusds.oauth2.sdk.GrantType;
import flyteidl.service.OAuth2MetadataResponse;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.edge.browser.BrowserSessions;
import turboprop.admin.edge.browser.SignInPages;
import turboprop.admin.edge.http.FormBody;
import turboprop.admin.edge.http.OAuthResponses;
import turboprop.admin.edge.http.RateLimit;
import turboprop.admin.edge.http.RequestFilter;
import turboprop.admin.edge.oidc.Jwt.VerifiedToken;
import turboprop.runtime.thread.Threads;

/** One replica's part of the authorisation server: its routes, and the check of its tokens. */
public final class AuthServer implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(AuthServer.class);
  private static final String TOKEN = "/oauth2/token";
  private static final String DEVICE_CODE = "/oauth2/device_authorization";
  private static final String KEYS = "/oauth2/jwks";

  private final AuthServerSettings settings;
  private final ExecutorService hashing = Threads.pool("bcrypt", 1);
  private final RateLimit newDevices =
      new RateLimit("requests for a device code", 30, Duration.ofSeconds(2));
  private final TokenEndpoint endpoint;

  /** Blocks while it reads the key files. */
  public AuthServer(
      AuthServerSettings settings, SqlClient sql, DerivedKeys keys, InstantSource clock) {
    this.settings = settings;
    var accessTokens = new AccessTokens(settings, keys, clock);
    List<GrantType> grantTypes =
        Stream.of(
                GrantType.AUTHORIZATION_CODE,
                GrantType.REFRESH_TOKEN,
                GrantType.CLIENT_CREDENTIALS,
                GrantType.DEVICE_CODE)
            .filter(type -> settings.offersDeviceFlow() || !type.equals(GrantType.DEVICE_CODE))
            .toList();
    this.endpoint =
        new TokenEndpoint(
            grantTypes,
            new ClientAuthenticator(settings.clients(), hashing),
            new SignIns(
                new SignInTable(sql), settings, keys.mixedWith(settings.codeKey().read()), clock),
            accessTokens);
    if (!accessTokens.hasKeyFile()) {
      LOG.infof(
          "There is no %s, so tokens are signed with the key in the database",
          settings.signingKey().file());
    }
    settings.clients().values().stream()
        .filter(client -> !client.isPublic() && client.secretHash().isEmpty())
        .forEach(
            client ->
                LOG.warnf(
                    "The static client '%s' cannot sign in: its client_secret is not a bcrypt hash of cost 4 to 16",
                    client));
  }

  /** Checks an access token's signature, issuer, audience and expiry. */
  public VerifiedToken verify(String token) {
    return endpoint.accessTokens().verify(token);
  }

  /** The addresses are under the origin at which the client has reached admin. */
  public OAuth2MetadataResponse metadata(String origin) {
    return OAuth2MetadataResponse.newBuilder()
        .setIssuer(settings.names().get(0))
        .setAuthorizationEndpoint(origin + ApprovalPages.AUTHORIZE)
        .setTokenEndpoint(origin + TOKEN)
        .setDeviceAuthorizationEndpoint(settings.offersDeviceFlow() ? origin + DEVICE_CODE : "")
        .setJwksUri(origin + KEYS)
        .addResponseTypesSupported("code")
        .addCodeChallengeMethodsSupported("S256")
        .addAllScopesSupported(List.of("all", StaticClient.OFFLINE))
        .addAllTokenEndpointAuthMethodsSupported(
            List.of("client_secret_basic", "client_secret_post", "none"))
        .addAllGrantTypesSupported(endpoint.grantTypes().stream().map(GrantType::getValue).toList())
        .build();
  }

  public Uni<Void> deleteExpiredSignIns() {
    return endpoint.signIns().deleteExpired();
  }

  public void install(Router router, BrowserSessions sessions, SignInPages pages) {
    var approvals = new ApprovalPages(settings.clients(), sessions, endpoint.signIns());
    router
        .get(ApprovalPages.AUTHORIZE)
        .handler(exchange -> pages.serve(exchange, approvals::authorize));
    router.post(TOKEN).handler(exchange -> serveForm(exchange, pages.limit(), endpoint::token));
    router.get(KEYS).handler(exchange -> serveKeys(exchange, pages.limit()));
    if (settings.offersDeviceFlow()) {
      installDeviceFlow(router, approvals, pages);
    }
  }

  @Override
  public void close() {
    hashing.shutdownNow();
  }

  TokenEndpoint endpoint() {
    return endpoint;
  }

  private void installDeviceFlow(Router router, ApprovalPages approvals, SignInPages pages) {
    router
        .post(DEVICE_CODE)
        .handler(
            exchange -> {
              String page = RequestFilter.caller().origin() + ApprovalPages.DEVICE;
              serveForm(
                  exchange, newDevices, (form, header) -> endpoint.deviceCode(form, header, page));
            });
    router
        .get(ApprovalPages.DEVICE)
        .handler(exchange -> pages.serve(exchange, approvals::showDevice));
    router
        .post(ApprovalPages.DEVICE)
        .handler(
            exchange ->
                pages.serve(
                    exchange,
                    browser ->
                        form(exchange).chain(form -> approvals.answerDevice(browser, form))));
  }

  private void serveKeys(RoutingContext exchange, RateLimit limit) {
    OAuthResponses.serve(
        exchange,
        () -> {
          limit.admit(exchange.request());
          return Uni.createFrom().item(endpoint.accessTokens().publishedKeys());
        });
  }

  private static void serveForm(
      RoutingContext exchange,
      RateLimit limit,
      BiFunction<OAuthForm, Optional<String>, Uni<Map<String, Object>>> answer) {
    Optional<String> authorization =
        Optional.ofNullable(exchange.request().getHeader(HttpHeaders.AUTHORIZATION));
    OAuthResponses.serve(
        exchange,
        () -> {
          limit.admit(exchange.request());
          return form(exchange).chain(form -> answer.apply(form, authorization));
        });
  }

  private static Uni<OAuthForm> form(RoutingContext exchange) {
    return FormBody.read(exchange).map(OAuthForm::parse);
  }
}
