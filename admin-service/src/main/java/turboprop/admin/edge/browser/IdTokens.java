package turboprop.admin.edge.browser;

import io.smallrye.mutiny.Uni;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.edge.access.PersonClaims;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.access.TokenPolicy;
import turboprop.admin.edge.browser.CodeFlow.Tokens;
import turboprop.admin.edge.oidc.Jwt.VerifiedToken;
import turboprop.admin.edge.oidc.OidcProvider;
import turboprop.admin.edge.oidc.ProviderHttp.ProviderAnswer;

/**
 * Tells who a person is from the provider's ID token, so its access tokens may be opaque.
 *
 * @param programs the subjects of programs, whose grants no person may get
 */
public record IdTokens(
    OidcProvider provider,
    String clientId,
    TokenPolicy policy,
    Set<String> programs,
    InstantSource clock)
    implements SessionBasis {

  /** For an ID token that a caller presents itself. */
  public Uni<Identity> verify(String idToken) {
    return verified(idToken)
        .invoke(id -> requireNoScopes(id.claims()))
        .map(id -> identity(PersonClaims.of(policy, List.of(id.claims())), id.expiry()));
  }

  /** Providers differ in where they put groups and roles, so three sources are merged. */
  @Override
  public Uni<String> toKeep(Tokens tokens, Optional<String> nonce) {
    if (tokens.id().isEmpty()) {
      return Uni.createFrom().failure(new Unauthenticated("The issuer gave no ID token"));
    }
    return verified(tokens.id())
        .invoke(id -> nonce.ifPresent(expected -> requireNonce(id, expected)))
        .chain(
            id ->
                Uni.combine()
                    .all()
                    .unis(accessTokenClaims(tokens.access()), userInfo(tokens.access()))
                    .with(
                        (access, profile) ->
                            kept(id, Stream.concat(access.stream(), profile.stream()))));
  }

  @Override
  public Uni<Identity> identify(String kept) {
    return Uni.createFrom()
        .item(
            () -> {
              TokenClaims session = TokenClaims.parse(kept);
              Instant expiry =
                  session
                      .time("expiry")
                      .filter(clock.instant()::isBefore)
                      .orElseThrow(() -> new Unauthenticated("The session has expired"));
              return identity(TokenClaims.parse(session.text("claims")), expiry);
            });
  }

  private String kept(VerifiedToken id, Stream<TokenClaims> others) {
    String subject = id.claims().text("sub");
    List<TokenClaims> sources =
        Stream.concat(
                others.filter(other -> other.text("sub").equals(subject)), Stream.of(id.claims()))
            .toList();
    return JsonObject.of(
            "claims",
            PersonClaims.of(policy, sources).json(),
            "expiry",
            id.expiry().getEpochSecond())
        .encode();
  }

  private Identity identity(TokenClaims claims, Instant expiry) {
    if (programs.contains(claims.text("sub"))) {
      throw new Unauthenticated("The person's subject is also the id of a static client");
    }
    return policy.identify(claims, expiry);
  }

  private Uni<VerifiedToken> verified(String idToken) {
    return provider.verify(idToken).invoke(id -> requireOurs(id.claims()));
  }

  private void requireOurs(TokenClaims id) {
    List<String> audiences = id.texts("aud");
    if (!audiences.contains(clientId)
        || (audiences.size() > 1 && !id.text("azp").equals(clientId))) {
      throw new Unauthenticated("The ID token is for another audience");
    }
  }

  /** An access token must not get past the check of its scopes by posing as an ID token. */
  private static void requireNoScopes(TokenClaims id) {
    if (id.all().containsFields("scope") || id.all().containsFields("scp")) {
      throw new Unauthenticated("The token has scopes, so it is not an ID token");
    }
  }

  private static void requireNonce(VerifiedToken id, String expected) {
    if (!id.claims().text("nonce").equals(expected)) {
      throw new Unauthenticated("The ID token is for another sign-in");
    }
  }

  /** Empty if the token is opaque, or can be verified only by the API that it is meant for. */
  private Uni<Optional<TokenClaims>> accessTokenClaims(String accessToken) {
    return provider
        .verify(accessToken)
        .map(verified -> Optional.of(verified.claims()))
        .onFailure(Unauthenticated.class)
        .recoverWithItem(Optional.empty());
  }

  private Uni<Optional<TokenClaims>> userInfo(String accessToken) {
    return provider
        .document()
        .chain(
            document ->
                document
                    .endpoint("userinfo_endpoint")
                    .map(
                        url ->
                            provider.http().getWithToken(url, accessToken).map(IdTokens::profile))
                    .orElse(Uni.createFrom().item(Optional.empty())));
  }

  /** An access token for an API may be refused here. An outage must not cost the person's roles. */
  private static Optional<TokenClaims> profile(ProviderAnswer answer) {
    if (answer.status() >= 500 || answer.status() == 429) {
      throw new Unavailable(
          "The OIDC issuer answered %d and no profile. Try again".formatted(answer.status()));
    }
    boolean isJson = answer.status() == 200 && answer.body().stripLeading().startsWith("{");
    return isJson ? Optional.of(TokenClaims.parse(answer.body())) : Optional.empty();
  }
}
