package turboprop.admin.edge.signin;

import flyteidl.service.AuthMetadataServiceGrpc;
import flyteidl.service.IdentityServiceGrpc;
import flyteidl.service.UserInfoResponse;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.function.Function;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;
import turboprop.admin.base.error.Unsupported;
import turboprop.admin.edge.access.TokenClaims;

/** Tells clients where to sign in, and who they are. They then talk straight to the issuer. */
@Singleton
final class SignInRpcs implements RpcProvider {
  private final SecuritySettings settings;
  private final OidcIssuer issuer;

  SignInRpcs(SecuritySettings settings, OidcIssuer issuer) {
    this.settings = settings;
    this.issuer = issuer;
  }

  @Override
  public void register(Rpcs rpcs) {
    rpcs.unary(
        AuthMetadataServiceGrpc.getGetOAuth2MetadataMethod(),
        (request, caller) -> ifOn(on -> issuer.metadata()));
    rpcs.unary(
        AuthMetadataServiceGrpc.getGetPublicClientConfigMethod(),
        (request, caller) -> ifOn(on -> Uni.createFrom().item(on.clientConfig())));
    rpcs.unary(
        IdentityServiceGrpc.getUserInfoMethod(),
        (request, caller) -> Uni.createFrom().item(profile(caller.identity())));
  }

  private <R> Uni<R> ifOn(Function<IssuerSettings, Uni<R>> answer) {
    return settings
        .issuer()
        .map(answer)
        .orElseThrow(() -> new Unsupported("Sign-in is off: server.security.useAuth is not set"));
  }

  /** With sign-in off, every field is empty. */
  private static UserInfoResponse profile(Identity identity) {
    TokenClaims claims = new TokenClaims(identity.claims());
    return UserInfoResponse.newBuilder()
        .setSubject(identity.subject())
        .setName(claims.text("name"))
        .setPreferredUsername(claims.text("preferred_username"))
        .setGivenName(claims.text("given_name"))
        .setFamilyName(claims.text("family_name"))
        .setEmail(claims.text("email"))
        .setPicture(claims.text("picture"))
        .setAdditionalClaims(claims.all())
        .build();
  }
}
