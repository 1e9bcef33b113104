package turboprop.admin.edge.signin;

import flyteidl.service.MutinyAuthMetadataServiceGrpc.AuthMetadataServiceImplBase;
import flyteidl.service.OAuth2MetadataRequest;
import flyteidl.service.OAuth2MetadataResponse;
import flyteidl.service.PublicClientAuthConfigRequest;
import flyteidl.service.PublicClientAuthConfigResponse;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.function.Function;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.Unsupported;

/** Tells clients where to sign in. */
@Singleton
@Typed(RpcProvider.class)
final class SignInRpcs extends AuthMetadataServiceImplBase implements RpcProvider {
  private final SignInService service;

  SignInRpcs(SignInService service) {
    this.service = service;
  }

  @Override
  public Uni<OAuth2MetadataResponse> getOAuth2Metadata(OAuth2MetadataRequest request) {
    return ifOn(on -> on.metadata(Caller.current().origin()));
  }

  @Override
  public Uni<PublicClientAuthConfigResponse> getPublicClientConfig(
      PublicClientAuthConfigRequest request) {
    return ifOn(on -> Uni.createFrom().item(on.settings().clientConfig()));
  }

  private <R> Uni<R> ifOn(Function<SignIn, Uni<R>> answer) {
    return service
        .signIn()
        .map(answer)
        .orElseThrow(() -> new Unsupported("Sign-in is off: server.security.useAuth is not set"));
  }
}
