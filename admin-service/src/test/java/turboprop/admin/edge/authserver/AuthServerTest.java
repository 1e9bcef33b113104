package turboprop.admin.edge.authserver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import at.favre.lib.crypto.bcrypt.BCrypt;
import com.nimbusds.oauth2.sdk.pkce.CodeChallenge;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.test.junit.QuarkusTest;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import io.vertx.mutiny.sqlclient.Pool;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.http.OAuthResponses.OAuthRefusal;
import turboprop.admin.testing.TestClock;
import turboprop.admin.testing.TestKeys;
import turboprop.runtime.config.Configuration;

/** Two replicas on one database. Codes come from one, and are redeemed at the other. */
@QuarkusTest
class AuthServerTest {
  private static final TokenClaims ADA = TokenClaims.parse("{sub: 'ada', groups: ['ml']}");
  private static final String CALLBACK = "http://localhost:53593/callback";
  private static final String VERIFIER = "v".repeat(43);
  private static final String ASK =
      "response_type=code&client_id=flytectl&scope=all+offline&state=s&code_challenge_method=S256&redirect_uri=%s&code_challenge=%s"
          .formatted(
              CALLBACK,
              CodeChallenge.compute(CodeChallengeMethod.S256, new CodeVerifier(VERIFIER)));
  private static final String REDEEM =
      "grant_type=authorization_code&client_id=flytectl&redirect_uri=%s&code_verifier=%s&code="
          .formatted(CALLBACK, VERIFIER);
  private static final String REFRESH =
      "grant_type=refresh_token&client_id=flytectl&refresh_token=";
  private static final String POLL =
      "grant_type=urn:ietf:params:oauth:grant-type:device_code&client_id=flytectl&device_code=";
  private static final String AS_PROGRAM = "grant_type=client_credentials";
  private static final String SETTINGS =
      """
      turboprop: {auth: {maxRenewal: 150m}}
      auth:
        appAuth:
          selfAuthServer:
            staticClients:
              ci: {id: robot, client_secret: "%s", scopes: [all]}
              flytepropeller: {client_secret: "%s"}
              unused: {client_secret: placeholder}
              open: {public: true, grant_types: [client_credentials]}
      """
          .formatted(hash("a +secret"), hash("foobar"));

  private final Pool pool;
  private final TestClock clock = new TestClock();
  private final AuthServerSettings settings = settings("");
  private final AuthServer one;
  private final AuthServer other;

  AuthServerTest(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
    this.one = new AuthServer(settings, pool, new TestKeys(""), clock);
    this.other = new AuthServer(settings, pool, new TestKeys(""), clock);
  }

  @AfterEach
  void close() {
    one.close();
    other.close();
  }

  @Test
  void aCodeGivesThePersonsClaimsOnceAndItsReuseEndsTheSignIn() {
    String code = code(ASK);

    JsonObject tokens = post(REDEEM + code);

    TokenClaims claims = one.verify(tokens.getString("access_token")).claims();
    assertThat(claims.text("sub")).isEqualTo("ada");
    assertThat(claims.texts("groups")).containsExactly("ml");
    assertThat(claims.texts("scp")).containsExactly("all", "offline");
    assertThat(tokens.getLong("expires_in")).isEqualTo(1800);
    refused(() -> post(REDEEM + code), "invalid_grant: The code or token was used before");
    refused(() -> post(REFRESH + tokens.getString("refresh_token")), "invalid_grant");
  }

  @Test
  void ofRacingRequestsOnlyOneGetsTokens() {
    OAuthForm form = OAuthForm.parse(REDEEM + code(ASK));
    List<Uni<Boolean>> tries =
        IntStream.range(0, 10)
            .mapToObj(n -> (n % 2 == 0 ? one : other).endpoint().token(form, Optional.empty()))
            .map(
                answer ->
                    answer.replaceWith(true).onFailure(OAuthRefusal.class).recoverWithItem(false))
            .toList();

    assertThat(result(Uni.join().all(tries).andFailFast())).containsOnlyOnce(true);
  }

  @ParameterizedTest
  @CsvSource({
    "code_verifier=v, code_verifier=w, does not match",
    "code_verifier=, other=, does not match",
    "53593, 12345, another redirect_uri",
    "flytectl, flyte-cli, another client",
    "flytectl, unknown, invalid_client",
    "&code=, &code=0, no such code",
    "authorization_code, password, unsupported_grant_type"
  })
  void aWrongRequestIsRefusedAndDoesNotUseUpTheCode(String right, String wrong, String reason) {
    String code = code(ASK);

    refused(() -> post(REDEEM.replace(right, wrong) + code), reason);
    assertThat(post(REDEEM + code).getString("token_type")).isEqualTo("Bearer");
  }

  @ParameterizedTest
  @CsvSource({
    "flytectl, unknown, client_id",
    "53593/callback, 53593/callback/more, redirect_uri",
    "S256, plain, S256",
    "code_challenge=, other=, S256",
    "response_type=code, response_type=token, response_type",
    "all+offline, other, none of these scopes",
    "state=s, client_id=flytectl, twice"
  })
  void aWrongRequestGetsNoCode(String right, String wrong, String reason) {
    assertThatThrownBy(() -> code(ASK.replace(right, wrong)))
        .isInstanceOf(InvalidRequest.class)
        .hasMessageContaining(reason);
  }

  @Test
  void noSecretStandsInForAnother() {
    String code = code(ASK);
    refused(() -> post(REFRESH + code), "no such code");
    JsonObject tokens = post(REDEEM + code);

    refused(() -> post(REFRESH + tokens.getString("access_token")), "no such code");
    assertThatThrownBy(() -> one.verify(tokens.getString("refresh_token")))
        .hasMessageContaining("not a JWT");
  }

  @Test
  void aRefreshTokenRotatesAndItsReuseEndsTheSignIn() {
    String first = post(REDEEM + code(ASK)).getString("refresh_token");
    String second = post(REFRESH + first).getString("refresh_token");

    refused(() -> post(REFRESH + first), "used before");
    refused(() -> post(REFRESH + second), "sign-in has ended");
  }

  @Test
  void aRefreshTokenNeedsTheScopeOffline() {
    assertThat(post(REDEEM + code(ASK.replace("+offline", ""))).fieldNames())
        .doesNotContain("refresh_token");
    assertThat(post(REDEEM + code(ASK.replace("offline", "offline_access"))).fieldNames())
        .contains("refresh_token");
  }

  @Test
  void everythingExpiresAndRenewalIsBounded() {
    String lateCode = code(ASK);
    JsonObject idle = post(REDEEM + code(ASK));
    String token = post(REDEEM + code(ASK)).getString("refresh_token");
    for (int renewal = 0; renewal < 2; renewal++) {
      clock.advance(Duration.ofMinutes(55));
      result(one.deleteExpiredSignIns());
      token = post(REFRESH + token).getString("refresh_token");
    }
    String last = token;

    refused(() -> post(REDEEM + lateCode), "expired");
    refused(() -> post(REFRESH + idle.getString("refresh_token")), "expired");
    assertThatThrownBy(() -> one.verify(idle.getString("access_token")))
        .hasMessageContaining("expired");
    assertThat(result(new SignInTable(pool).find(lateCode.substring(0, lateCode.indexOf('.')))))
        .isEmpty();
    clock.advance(Duration.ofMinutes(41));
    refused(() -> post(REFRESH + last), "expired");
  }

  @Test
  void aDeviceGetsTokensOnceThePersonHasAllowedIt() {
    JsonObject device = device();
    String poll = POLL + device.getString("device_code");
    String typed = device.getString("user_code").replace("-", " ");
    refused(() -> post(poll), "authorization_pending");

    assertThat(result(one.endpoint().signIns().waitingClient(typed))).contains("flytectl");
    assertThat(answer(typed, Optional.of(ADA))).isTrue();
    assertThat(answer(typed, Optional.of(TokenClaims.parse("{sub: 'eve'}")))).isFalse();

    assertThat(one.verify(post(poll).getString("access_token")).claims().text("sub"))
        .isEqualTo("ada");
    refused(() -> post(poll), "used before");
  }

  @Test
  void aDeviceLearnsOfARefusalOrAnExpiry() {
    JsonObject denied = device();
    JsonObject forgotten = device();
    answer(denied.getString("user_code"), Optional.empty());

    refused(() -> post(POLL + denied.getString("device_code")), "access_denied");
    clock.advance(SignIns.DEVICE_CODE_LIFESPAN);
    assertThat(answer(forgotten.getString("user_code"), Optional.of(ADA))).isFalse();
    refused(() -> post(POLL + forgotten.getString("device_code")), "expired_token");
  }

  @Test
  void theDeviceFlowCanBeSwitchedOff() {
    try (var without =
        new AuthServer(
            settings("turboprop: {auth: {deviceFlow: false}}"), pool, new TestKeys(""), clock)) {
      assertThat(without.metadata("").getDeviceAuthorizationEndpoint()).isEmpty();
      refused(
          () -> without.endpoint().token(OAuthForm.parse(POLL + "x"), Optional.empty()),
          "unsupported_grant_type");
    }
  }

  @Test
  void aProgramIsItsClientAndGetsOnlyItsOwnScopes() {
    JsonObject tokens = post(AS_PROGRAM + "&scope=all+offline", basic("robot:a+%2Bsecret"));

    assertThat(one.verify(tokens.getString("access_token")).claims().text("sub"))
        .isEqualTo("robot");
    assertThat(tokens.getString("scope")).isEqualTo("all");
    assertThat(tokens.fieldNames()).doesNotContain("refresh_token");
    assertThat(post(AS_PROGRAM + "&client_id=robot&client_secret=a+%2Bsecret").fieldNames())
        .contains("access_token");
    refused(() -> post(AS_PROGRAM, basic("robot:wrong")), "invalid_client");
  }

  @ParameterizedTest
  @CsvSource({
    "flytepropeller:foobar, published default",
    "flytepropeller:foobar%00foobar, invalid_client",
    "robot:wrong, invalid_client",
    "robot:, invalid_client",
    "unused:placeholder, invalid_client",
    "open:x, unauthorized_client",
    "flytectl:x, unauthorized_client"
  })
  void theseProgramsAreRefused(String credentials, String reason) {
    refused(() -> post(AS_PROGRAM, basic(credentials)), reason);
  }

  @Test
  void bcryptRunsOnItsExecutorAndOnlyUntilTheSecretIsKnown() {
    List<Runnable> waiting = new ArrayList<>();
    var clients = new ClientAuthenticator(settings.clients(), waiting::add);
    OAuthForm right = OAuthForm.parse("client_id=robot&client_secret=a+%2Bsecret");
    OAuthForm guess = OAuthForm.parse("client_id=flytepropeller&client_secret=guess");
    for (int n = 0; n < ClientAuthenticator.MAX_WAITING; n++) {
      assertThat(clients.authenticate(guess, Optional.empty()).subscribeAsCompletionStage())
          .isNotDone();
    }

    assertThatThrownBy(() -> clients.authenticate(guess, Optional.empty()))
        .isInstanceOf(ResourceExhausted.class);
    var first = clients.authenticate(right, Optional.empty()).subscribeAsCompletionStage();
    waiting.forEach(Runnable::run);
    waiting.clear();

    assertThat(first).isCompleted();
    assertThat(result(clients.authenticate(right, Optional.empty())).id()).isEqualTo("robot");
    assertThat(waiting).isEmpty();
  }

  private static AuthServerSettings settings(String more) {
    return AuthServerSettings.of(
        Configuration.parse("test", SETTINGS + "---\n" + more), List.of("https://flyte.test"));
  }

  private String code(String query) {
    return result(
        one.endpoint().signIns().beginWithCode(CodeRequest.parse(query, settings.clients()), ADA));
  }

  private JsonObject device() {
    OAuthForm form = OAuthForm.parse("client_id=flytectl&scope=all");
    return new JsonObject(
        result(one.endpoint().deviceCode(form, Optional.empty(), "https://flyte.test/page")));
  }

  private boolean answer(String userCode, Optional<TokenClaims> person) {
    return result(one.endpoint().signIns().answerDevice(userCode, person));
  }

  private JsonObject post(String form) {
    return post(form, Optional.empty());
  }

  private JsonObject post(String form, Optional<String> authorization) {
    return new JsonObject(result(other.endpoint().token(OAuthForm.parse(form), authorization)));
  }

  private static Optional<String> basic(String credentials) {
    return Optional.of("Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8)));
  }

  private static String hash(String secret) {
    return Base64.getEncoder()
        .encodeToString(BCrypt.withDefaults().hash(4, secret.getBytes(UTF_8)));
  }

  private static void refused(ThrowingCallable call, String reason) {
    assertThatThrownBy(call).isInstanceOf(OAuthRefusal.class).hasMessageContaining(reason);
  }

  private static <T> T result(Uni<T> work) {
    return work.await().atMost(Duration.ofMinutes(1));
  }
}
