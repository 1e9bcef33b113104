package turboprop.admin.edge.signin;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.StartupEvent;
import io.vertx.ext.web.Router;
import io.vertx.mutiny.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.annotation.PreDestroy;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.signing.SigningKey;
import turboprop.admin.edge.browser.SignInPages;
import turboprop.admin.edge.browser.SignInRoutes;
import turboprop.admin.edge.http.RateLimit;

/** Starts and stops {@link SignIn} with admin, and adds its routes. */
@Singleton
final class SignInService {
  private static final Duration SWEEP_INTERVAL = Duration.ofMinutes(10);

  private final Optional<SignIn> signIn;

  SignInService(
      SecuritySettings settings,
      Vertx vertx,
      @ReactiveDataSource("admin") Pool pool,
      SigningKey key) {
    this.signIn =
        settings
            .issuer()
            .map(
                issuer ->
                    new SignIn(
                        issuer, settings.tokens(), vertx, pool, key, InstantSource.system()));
  }

  /** Empty where sign-in is off. */
  Optional<SignIn> signIn() {
    return signIn;
  }

  void install(@Observes Router router) {
    var pages = new SignInPages(new RateLimit("requests to sign in", 500, Duration.ofMillis(20)));
    new SignInRoutes(signIn.map(SignIn::sessions), pages).install(router);
    signIn.ifPresent(on -> on.install(router, pages));
  }

  void start(@Observes StartupEvent event, BackgroundJobs jobs) {
    signIn.ifPresent(SignIn::prefetchKeys);
    signIn
        .flatMap(SignIn::authServer)
        .ifPresent(
            server ->
                jobs.every(
                    SWEEP_INTERVAL, "delete expired sign-ins", server::deleteExpiredSignIns));
  }

  @PreDestroy
  void close() {
    signIn.ifPresent(SignIn::close);
  }
}
