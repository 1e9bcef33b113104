package turboprop.admin.edge.signin;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.ScheduleGuard;
import turboprop.admin.edge.access.PathRules;
import turboprop.admin.edge.access.RpcRules;
import turboprop.admin.edge.access.ScheduleRoles;
import turboprop.admin.edge.grpc.RpcAuthorizer;
import turboprop.admin.edge.http.RequestAuthenticator;
import turboprop.admin.edge.tasktoken.TaskAuthorizer;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.Configuration;

/** The one place that knows that, with sign-in off, anybody may do anything. */
final class SignInBeans {
  @Produces
  @Singleton
  SecuritySettings settings(Configuration configuration) {
    return SecuritySettings.read(configuration);
  }

  @Produces
  @Singleton
  RpcAuthorizer guard(
      SecuritySettings settings, BlobStore store, @ReactiveDataSource("admin") Pool pool) {
    return settings.issuer().isPresent()
        ? new TaskAuthorizer(new RpcRules(store.root()), pool)
        : (method, request, identity) -> {};
  }

  @Produces
  @ApplicationScoped
  ScheduleGuard scheduleGuard(SecuritySettings settings) {
    return new ScheduleRoles(settings.issuer().map(issuer -> settings.tokens()));
  }

  @Produces
  @Singleton
  RequestAuthenticator authenticator(
      SecuritySettings settings, BlobStore store, SignInService service) {
    if (service.signIn().isEmpty()) {
      return (request, path, origin) -> Uni.createFrom().item(Identity.ANYBODY);
    }
    return new TokenAuthenticator(
        new PathRules(new RpcRules(store.root()), settings.publicMetrics()),
        service.signIn().get());
  }
}
