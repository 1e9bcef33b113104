package turboprop.admin.edge.signin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static turboprop.admin.edge.signin.MockProvider.json;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSObject;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.Payload;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.OctetKeyPair;
import com.nimbusds.jose.jwk.OctetSequenceKey;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.util.Base64URL;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.Signature;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.edge.browser.CodeFlow.Tokens;
import turboprop.admin.edge.browser.IdTokens;
import turboprop.admin.edge.oidc.OidcProvider;
import turboprop.admin.testing.TestClock;
import turboprop.admin.testing.TestKeys;
import turboprop.runtime.config.Configuration;

/**
 * The settings of Flyte's guide, against mocks whose documents and tokens are like each provider's.
 */
class ProvidersTest {
  private static final Vertx VERTX = Vertx.vertx();
  private static final String OPENID = "/.well-known/openid-configuration";
  private static final String TENANT = "0f8fad5b-d9cb-469f-a165-70867728950e";
  private static final String PLAIN =
      "auth: {appAuth: {externalAuthServer: {baseUrl: URL, allowedAudience: api}}}";
  private static final String ADA = "{sub: 'ada', aud: 'api', scope: 'all'}";
  private static final String SELF = "auth: {userAuth: {openId: {baseUrl: URL, clientId: web}}}";
  private static final String COMMON =
      """
      server: {security: {useAuth: true}}
      turboprop:
        auth:
          grants:
            - {claim: groups, value: ml, role: viewer, projects: [a]}
            - {claim: "cognito:groups", value: ml, role: viewer, projects: [b]}
            - {claim: realm_access.roles, value: ml, role: viewer, projects: [c]}
            - {claim: hd, value: example.com, role: viewer, projects: [d]}
      ---
      """;

  private final TestClock clock = new TestClock();
  private final MockProvider provider = new MockProvider(VERTX.getDelegate(), clock);

  @AfterAll
  static void stop() {
    VERTX.closeAndAwait();
  }

  @Test
  void okta() {
    String issuer = provider.url + "/oauth2/custom";
    provider.describe("/oauth2/custom/.well-known/oauth-authorization-server", issuer);
    SignIn signIn =
        signIn(
            """
            auth:
              authorizedUris: ["https://flyte.test"]
              appAuth:
                authServerType: External
                externalAuthServer: {baseUrl: URL/oauth2/custom, metadataUrl: .well-known/oauth-authorization-server}
                thirdPartyConfig: {flyteClient: {clientId: 0oa1, scopes: [offline, all]}}
              userAuth: {openId: {baseUrl: URL/oauth2/default, clientId: 0oa2, scopes: [profile, openid]}}
            """);
    String claims = "{sub: 'ada', cid: '0oa1', scp: ['offline', 'all'], groups: ['ml'], aud: '%s'}";

    assertThat(projects(signIn, provider.token(issuer, claims.formatted("https://flyte.test"))))
        .containsExactly("a");
    refused(
        () -> signIn.verifyBearer(provider.token(issuer, claims.formatted("api://default"))),
        "another audience");
    assertThat(provider.requests)
        .containsExactly("/oauth2/custom/.well-known/oauth-authorization-server", "/keys");
    assertThat(signIn.settings().browser().given().scopes()).containsExactly("openid", "profile");
  }

  @Test
  void entraId() {
    String version2 = "https://login.microsoftonline.com/" + TENANT + "/v2.0";
    String version1 = "https://sts.windows.net/" + TENANT + "/";
    provider.describe("/tenant/v2.0" + OPENID, version2);
    SignIn signIn =
        signIn(
            """
            auth:
              appAuth:
                authServerType: External
                externalAuthServer:
                  baseUrl: URL/tenant/v2.0/
                  metadataUrl: .well-known/openid-configuration
                  AllowedAudience: ["api://app"]
                thirdPartyConfig: {flyteClient: {clientId: app, scopes: ["api://app/access_flyte"]}}
              userAuth: {openId: {baseUrl: URL/tenant/v2.0, clientId: app, scopes: [openid, profile]}}
            """);
    String person = "{sub: 'x1', aud: 'api://app', appid: 'app', groups: ['ml'], scp: '%s'}";
    String program = "{sub: 'x2', aud: 'api://app', appid: 'app'}";

    assertThat(projects(signIn, provider.token(version1, person.formatted("access_flyte"))))
        .containsExactly("a");
    assertThat(projects(signIn, provider.token(version2, person.formatted("access_flyte"))))
        .containsExactly("a");
    assertThat(result(signIn.verifyBearer(provider.token(version1, program))).subject())
        .isEqualTo("x2");
    refused(
        () -> signIn.verifyBearer(provider.token(version1, person.formatted("User.Read"))),
        "lacks the scope");
    refused(
        () -> signIn.verifyBearer(provider.token(version1.replace("0f8f", "1111"), program)),
        "another issuer");
    assertThat(
            result(signIn.verifyIdToken(provider.token(version2, "{sub: 'x3', aud: 'app'}")))
                .subject())
        .isEqualTo("x3");
  }

  @Test
  void cognito() {
    String issuer = provider.url + "/pool";
    provider.describe("/pool" + OPENID, issuer);
    SignIn signIn =
        signIn(
            """
            auth:
              appAuth:
                authServerType: External
                externalAuthServer: {allowedAudience: [cli]}
                thirdPartyConfig: {flyteClient: {clientId: cli, scopes: [flyte/all]}}
              userAuth: {openId: {baseUrl: URL/pool, clientId: web}}
            """);
    String claims = "{sub: 'ada', scope: 'flyte/all', 'cognito:groups': ['ml'], %s}";

    assertThat(
            projects(
                signIn,
                provider.token(issuer, claims.formatted("token_use: 'access', client_id: 'cli'"))))
        .containsExactly("b");
    for (String other :
        List.of(
            "token_use: 'access', client_id: 'other'",
            "client_id: 'cli'",
            "token_use: 'access', client_id: 'cli', aud: 'other'")) {
      refused(
          () -> signIn.verifyBearer(provider.token(issuer, claims.formatted(other))),
          "another audience");
    }
    assertThat(result(signIn.metadata("")).getTokenEndpoint()).isEqualTo(provider.url + "/token");
  }

  @Test
  void keycloakUnderAnInternalName() {
    String outside = "https://login.test/realms/main";
    provider.describe("/realms/main" + OPENID, provider.url + "/realms/main");
    SignIn signIn =
        signIn(
            """
            auth:
              appAuth: {authServerType: External, externalAuthServer: {allowedAudience: api, metadataUrl: absent}}
              userAuth: {openId: {baseUrl: URL/realms/main, issuerUrl: "https://login.test/realms/main", clientId: web}}
            """);

    assertThat(result(signIn.verifyBearer(provider.token(outside, ADA))).subject())
        .isEqualTo("ada");
    refused(() -> signIn.verifyBearer(provider.token(outside + "2", ADA)), "another issuer");
  }

  @Test
  void aProviderThatNoClientUsesNeedsNoTls() {
    String yaml = PLAIN + "\n---\nauth: {userAuth: {openId: {baseUrl: 'http://login.test'%s}}}";

    assertThat(settings(yaml.formatted("")).issuer().orElseThrow().browser().provider()).isEmpty();
    assertThatThrownBy(() -> settings(yaml.formatted(", clientId: web")))
        .hasMessageContaining("must be an https URL");
  }

  @Test
  void googlesOpaqueAccessTokenOnlyFetchesTheProfile() {
    provider
        .describe(OPENID, "https://accounts.google.com")
        .put("userinfo_endpoint", provider.url + "/me");
    provider.answers.put("/me", json("{sub: '1', groups: ['ml']}"));
    String id =
        provider.token(
            "accounts.google.com", "{sub: '1', aud: 'web', nonce: 'n', hd: 'example.com'}");
    IdTokens people = idTokens(Set.of());

    String kept = result(people.toKeep(new Tokens("ya29.opaque", id, ""), Optional.of("n")));

    assertThat(result(people.identify(kept)).permissions().projects())
        .containsExactlyInAnyOrder("a", "d");
    refused(
        () -> people.toKeep(new Tokens("ya29.opaque", id, ""), Optional.of("other")),
        "another sign-in");
    refused(() -> signIn(SELF).verifyBearer(id), "not signed by the issuer");
    refused(() -> idTokens(Set.of("1")).verify(id), "id of a static client");
    clock.advance(Duration.ofHours(2));
    refused(() -> people.identify(kept), "expired");
  }

  @Test
  void claimsAreTakenFromAnAccessTokenButNotFromSomebodyElsesProfile() {
    provider.describe(OPENID, provider.url).put("userinfo_endpoint", provider.url + "/me");
    provider.answers.put("/me", json("{sub: 'eve', groups: ['ml']}"));
    String access =
        provider.token(
            provider.url,
            "{sub: 'ada', aud: 'account', scope: 'openid', realm_access: {roles: ['ml']}}");
    var tokens = new Tokens(access, provider.token(provider.url, "{sub: 'ada', aud: 'web'}"), "");
    IdTokens people = idTokens(Set.of());

    Identity ada = result(people.toKeep(tokens, Optional.empty()).chain(people::identify));

    assertThat(ada.permissions().roles()).isEqualTo(Map.of("c", Role.VIEWER));
    provider.isDown = true;
    assertThatThrownBy(() -> result(people.toKeep(tokens, Optional.empty())))
        .isInstanceOf(Unavailable.class);
  }

  @Test
  void anIdTokenMustBeOneAndBeForAdminsClient() {
    provider.describe(OPENID, provider.url);
    String access = provider.token(provider.url, "{sub: 'ada', aud: 'web', scp: 'other'}");
    refused(() -> signIn(SELF).verifyIdToken(access), "not an ID token");

    for (String audience :
        List.of("aud: 'other'", "aud: ['web', 'other'], azp: 'other'", "azp: 'web'")) {
      refused(
          () ->
              signIn(SELF)
                  .verifyIdToken(provider.token(provider.url, "{sub: 'ada', " + audience + "}")),
          "another audience");
    }
  }

  @Test
  void keysAreFetchedSparinglyAndAWithdrawnOneIsDropped() throws JOSEException {
    provider.describe(OPENID, provider.url);
    SignIn signIn = signIn(PLAIN);
    String old = provider.token(provider.url, ADA);
    var next = new ECKeyGenerator(Curve.P_256).keyID("next").generate();
    String newer =
        signed(
            new JWSHeader.Builder(JWSAlgorithm.ES256).keyID("next").build(), new ECDSASigner(next));
    result(signIn.verifyBearer(old));
    provider.publish(next.toPublicJWK());

    refused(() -> signIn.verifyBearer(newer), "not signed");
    assertThat(provider.requests).hasSize(2);
    clock.advance(Duration.ofSeconds(30));
    assertThat(result(signIn.verifyBearer(newer)).subject()).isEqualTo("ada");

    provider.publish(MockProvider.KEY.toPublicJWK());
    clock.advance(Duration.ofMinutes(10));
    await().untilAsserted(() -> refused(() -> signIn.verifyBearer(newer), "not signed"));
    provider.isDown = true;
    clock.advance(Duration.ofMinutes(10));
    refused(() -> signIn.verifyBearer(newer), "not signed");
    assertThat(result(signIn.verifyBearer(old)).subject()).isEqualTo("ada");
  }

  @Test
  void aPublishedKeyIsNeverASharedSecret() throws JOSEException {
    provider.describe(OPENID, provider.url);
    byte[] open = MockProvider.KEY.toRSAPublicKey().getEncoded();
    String token = signed(new JWSHeader(JWSAlgorithm.HS256), new MACSigner(open));

    refused(() -> signIn(PLAIN).verifyBearer(token), "not signed");
    provider.publish(new OctetSequenceKey.Builder(open).build());
    refused(() -> signIn(PLAIN).verifyBearer(token), "not signed");
  }

  @Test
  void ed25519IsVerified() throws GeneralSecurityException {
    provider.describe(OPENID, provider.url);
    var pair = KeyPairGenerator.getInstance("Ed25519").generateKeyPair();
    byte[] encoded = pair.getPublic().getEncoded();
    provider.publish(
        new OctetKeyPair.Builder(
                Curve.Ed25519, Base64URL.encode(Arrays.copyOfRange(encoded, 12, 44)))
            .build());
    String header = new JWSHeader(JWSAlgorithm.EdDSA).toBase64URL() + ".";
    String body = Base64URL.encode(provider.payload(provider.url, ADA)).toString();
    Signature signer = Signature.getInstance("Ed25519");
    signer.initSign(pair.getPrivate());
    signer.update((header + body).getBytes(UTF_8));
    String signature = "." + Base64URL.encode(signer.sign());

    assertThat(result(signIn(PLAIN).verifyBearer(header + body + signature)).subject())
        .isEqualTo("ada");
    refused(
        () -> signIn(PLAIN).verifyBearer(header + Base64URL.encode("{}") + signature),
        "not signed");
  }

  @Test
  void aProviderCanBeReachedThroughAProxy() {
    var proxy = new MockProvider(VERTX.getDelegate(), clock);
    proxy.describe(OPENID, provider.url).put("jwks_uri", provider.url + "/keys");

    SignIn signIn = signIn(PLAIN + "\n---\nauth: {httpProxyURL: '%s'}".formatted(proxy.url));

    assertThat(result(signIn.verifyBearer(provider.token(provider.url, ADA))).subject())
        .isEqualTo("ada");
    assertThat(provider.requests).isEmpty();
  }

  private String signed(JWSHeader header, JWSSigner signer) throws JOSEException {
    var token = new JWSObject(header, new Payload(provider.payload(provider.url, ADA)));
    token.sign(signer);
    return token.serialize();
  }

  private SecuritySettings settings(String yaml) {
    return SecuritySettings.read(
        Configuration.parse("test", COMMON + yaml.replaceAll("\\bURL", provider.url)));
  }

  /** None of these tests reaches the database. */
  private SignIn signIn(String yaml) {
    SecuritySettings settings = settings(yaml);
    return new SignIn(
        settings.issuer().orElseThrow(),
        settings.tokens(),
        VERTX,
        new Pool((io.vertx.sqlclient.Pool) null),
        new TestKeys(""),
        clock);
  }

  private IdTokens idTokens(Set<String> programs) {
    SecuritySettings settings = settings(SELF);
    var ofPeople =
        new OidcProvider(
            VERTX, settings.issuer().orElseThrow().browser().provider().orElseThrow(), clock);
    return new IdTokens(ofPeople, "web", settings.tokens(), programs, clock);
  }

  private static Set<String> projects(SignIn signIn, String token) {
    return result(signIn.verifyBearer(token)).permissions().projects();
  }

  private static void refused(Supplier<Uni<?>> call, String reason) {
    assertThatThrownBy(() -> result(call.get()))
        .isInstanceOf(Unauthenticated.class)
        .hasMessageContaining(reason);
  }

  private static <T> T result(Uni<T> work) {
    return work.await().atMost(Duration.ofMinutes(1));
  }
}
