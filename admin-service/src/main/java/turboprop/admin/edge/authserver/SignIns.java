package turboprop.admin.edge.authserver;

import com.google.common.collect.Comparators;
import com.nimbusds.oauth2.sdk.AuthorizationCodeGrant;
import com.nimbusds.oauth2.sdk.GrantType;
import com.nimbusds.oauth2.sdk.OAuth2Error;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.device.DeviceAuthorizationGrantError;
import com.nimbusds.oauth2.sdk.device.UserCode;
import com.nimbusds.oauth2.sdk.pkce.CodeChallenge;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.base.signing.TextSigner;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.authserver.SignInTable.Approval;
import turboprop.admin.edge.authserver.SignInTable.StoredSignIn;
import turboprop.admin.edge.http.OAuthResponses.OAuthRefusal;

/**
 * People's sign-ins, from the first code to the last refresh token. Each of those is a sign-in's id
 * and generation, signed for its grant type. One that is used twice may have been stolen, so it
 * ends its sign-in.
 */
final class SignIns {
  static final Duration DEVICE_CODE_LIFESPAN = Duration.ofMinutes(10);

  private static final Logger LOG = Logger.getLogger(SignIns.class);

  record DeviceCodes(String deviceCode, UserCode userCode) {}

  /** What a client gets for a code or a refresh token. */
  record Redeemed(TokenClaims person, Scope scope, Optional<String> refreshToken) {}

  private final SignInTable table;
  private final AuthServerSettings settings;
  private final DerivedKeys keys;
  private final InstantSource clock;

  SignIns(SignInTable table, AuthServerSettings settings, DerivedKeys keys, InstantSource clock) {
    this.table = table;
    this.settings = settings;
    this.keys = keys;
    this.clock = clock;
  }

  /** Gives the authorization code. */
  Uni<String> beginWithCode(CodeRequest request, TokenClaims person) {
    var signIn =
        new StoredSignIn(
            UUID.randomUUID().toString(),
            0,
            request.client().id(),
            request.scope(),
            request.redirectUri().toString(),
            request.challenge(),
            Optional.empty(),
            Optional.of(approval(person)),
            clock.instant().plus(settings.codeLifespan()));
    return add(signIn, GrantType.AUTHORIZATION_CODE);
  }

  Uni<DeviceCodes> beginWithDevice(StaticClient client, Scope scope) {
    var userCode = new UserCode();
    var signIn =
        new StoredSignIn(
            UUID.randomUUID().toString(),
            0,
            client.id(),
            scope,
            "",
            "",
            Optional.of(userCode.getStrippedValue()),
            Optional.empty(),
            clock.instant().plus(DEVICE_CODE_LIFESPAN));
    return add(signIn, GrantType.DEVICE_CODE)
        .map(deviceCode -> new DeviceCodes(deviceCode, userCode));
  }

  /** The id of the client that waits under this user code. */
  Uni<Optional<String>> waitingClient(String userCode) {
    return table
        .findWaiting(stripped(userCode), clock.instant())
        .map(found -> found.map(StoredSignIn::clientId));
  }

  /** Approves for the person, or refuses if there is none. False if no device waits. */
  Uni<Boolean> answerDevice(String userCode, Optional<TokenClaims> person) {
    return table.answer(stripped(userCode), person.map(this::approval), clock.instant());
  }

  Uni<Redeemed> redeemCode(StaticClient client, AuthorizationCodeGrant grant) {
    return redeem(
        client,
        GrantType.AUTHORIZATION_CODE,
        grant.getAuthorizationCode().getValue(),
        signIn -> requireSameRequest(signIn, grant));
  }

  Uni<Redeemed> redeemDeviceCode(StaticClient client, String deviceCode) {
    return redeem(client, GrantType.DEVICE_CODE, deviceCode, SignIns::requireApproval);
  }

  Uni<Redeemed> refresh(StaticClient client, String refreshToken) {
    return redeem(client, GrantType.REFRESH_TOKEN, refreshToken, signIn -> {});
  }

  Uni<Void> deleteExpired() {
    return table.deleteExpired(clock.instant());
  }

  private Uni<String> add(StoredSignIn signIn, GrantType type) {
    return table
        .add(signIn, clock.instant())
        .map(
            added -> {
              if (!added) {
                throw new ResourceExhausted(
                    "Too many devices are waiting to sign in. Try again later");
              }
              return secret(type, signIn.id(), 0);
            });
  }

  /** A request that fails a check uses nothing up, so it cannot spoil somebody else's sign-in. */
  private Uni<Redeemed> redeem(
      StaticClient client, GrantType type, String secret, Consumer<StoredSignIn> check) {
    String[] parts =
        signer(type)
            .open(secret)
            .orElseThrow(() -> invalid("Admin gave out no such code or token"))
            .split("\\.", 2);
    return table
        .find(parts[0])
        .map(
            found ->
                found
                    .filter(row -> clock.instant().isBefore(row.expiresAt()))
                    .orElseThrow(() -> over(type)))
        .invoke(
            signIn -> {
              if (!signIn.clientId().equals(client.id())) {
                throw invalid("The code or token was given to another client");
              }
              check.accept(signIn);
            })
        .chain(signIn -> advance(client, signIn, Integer.parseInt(parts[1])));
  }

  private Uni<Redeemed> advance(StaticClient client, StoredSignIn signIn, int generation) {
    Approval approval = signIn.approval().orElseThrow();
    Scope scope = client.grant(signIn.scope());
    Instant now = clock.instant();
    Optional<String> refreshToken =
        client.getsRefreshToken(scope)
            ? Optional.of(secret(GrantType.REFRESH_TOKEN, signIn.id(), generation + 1))
            : Optional.empty();
    Instant expiry =
        refreshToken.isPresent()
            ? Comparators.min(now.plus(settings.refreshTokenLifespan()), approval.renewableUntil())
            : signIn.expiresAt();
    return table
        .advance(signIn.id(), generation, expiry)
        .call(wasUnused -> wasUnused ? Uni.createFrom().voidItem() : endForReuse(signIn, approval))
        .replaceWith(new Redeemed(approval.person(), scope, refreshToken));
  }

  private Uni<Void> endForReuse(StoredSignIn signIn, Approval approval) {
    LOG.infof(
        "Ending a sign-in of '%s' with the client '%s': a code or refresh token was used twice",
        approval.person().text("sub"), signIn.clientId());
    return table
        .delete(signIn.id())
        .replaceWith(
            Uni.createFrom()
                .<Void>failure(invalid("The code or token was used before. Sign in again")));
  }

  private static void requireSameRequest(StoredSignIn signIn, AuthorizationCodeGrant grant) {
    if (!signIn.redirectUri().equals(String.valueOf(grant.getRedirectionURI()))) {
      throw invalid("The code was sent to another redirect_uri");
    }
    CodeVerifier verifier = grant.getCodeVerifier();
    if (verifier == null
        || !CodeChallenge.compute(CodeChallengeMethod.S256, verifier)
            .getValue()
            .equals(signIn.challenge())) {
      throw invalid("The code_verifier does not match the code_challenge");
    }
  }

  private static void requireApproval(StoredSignIn signIn) {
    if (signIn.userCode().isPresent()) {
      throw new OAuthRefusal(
          DeviceAuthorizationGrantError.AUTHORIZATION_PENDING, "The person has not answered yet");
    }
    if (signIn.approval().isEmpty()) {
      throw new OAuthRefusal(
          OAuth2Error.ACCESS_DENIED.setHTTPStatusCode(400), "The person has refused");
    }
  }

  private Approval approval(TokenClaims person) {
    return new Approval(person, clock.instant().plus(settings.maxRenewal()));
  }

  private String secret(GrantType type, String id, int generation) {
    return signer(type).sign(id + "." + generation);
  }

  private TextSigner signer(GrantType type) {
    return new TextSigner(keys, type.getValue());
  }

  private static String stripped(String userCode) {
    return UserCode.stripIllegalChars(userCode, UserCode.LETTER_CHAR_SET);
  }

  private static OAuthRefusal over(GrantType type) {
    return new OAuthRefusal(
        type.equals(GrantType.DEVICE_CODE)
            ? DeviceAuthorizationGrantError.EXPIRED_TOKEN
            : OAuth2Error.INVALID_GRANT,
        "The code or token has expired, or its sign-in has ended. Sign in again");
  }

  private static OAuthRefusal invalid(String reason) {
    return new OAuthRefusal(OAuth2Error.INVALID_GRANT, reason);
  }
}
