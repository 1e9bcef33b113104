package turboprop.admin.edge.signin;

import flyteidl.service.MutinyIdentityServiceGrpc.IdentityServiceImplBase;
import flyteidl.service.UserInfoRequest;
import flyteidl.service.UserInfoResponse;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.edge.access.TokenClaims;

/** Tells callers who they are. With sign-in off, every field is empty. */
@Singleton
@Typed(RpcProvider.class)
final class UserInfoRpc extends IdentityServiceImplBase implements RpcProvider {
  @Override
  public Uni<UserInfoResponse> userInfo(UserInfoRequest request) {
    Identity identity = Caller.current().identity();
    TokenClaims claims = new TokenClaims(identity.claims());
    var profile =
        UserInfoResponse.newBuilder()
            .setSubject(identity.subject())
            .setName(claims.text("name"))
            .setPreferredUsername(claims.text("preferred_username"))
            .setGivenName(claims.text("given_name"))
            .setFamilyName(claims.text("family_name"))
            .setEmail(claims.text("email"))
            .setPicture(claims.text("picture"))
            .setAdditionalClaims(claims.all());
    return Uni.createFrom().item(profile.build());
  }
}
