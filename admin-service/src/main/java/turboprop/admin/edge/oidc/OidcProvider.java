package turboprop.admin.edge.oidc;

import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.KeyUse;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import java.net.URI;
import java.text.ParseException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.oidc.Jwt.VerifiedToken;
import turboprop.admin.edge.oidc.ProviderHttp.ProviderAnswer;

/**
 * One provider, whose document and keys are held in memory, so that checking a token costs no
 * request. Callers share each fetch, and fetches are spaced, so strangers cannot make admin flood
 * the provider. An answer may arrive on any thread.
 */
public final class OidcProvider {
  public static final Duration CLOCK_SKEW = Duration.ofSeconds(30);

  /** The pauses between fetches: until one has succeeded, for an unknown key, and otherwise. */
  private static final Duration FIRST_FETCH_PAUSE = Duration.ofSeconds(1);

  private static final Duration UNKNOWN_KEY_PAUSE = Duration.ofSeconds(30);
  private static final Duration REFRESH_INTERVAL = Duration.ofMinutes(10);

  private record Published(ProviderDocument document, List<JWK> keys) {}

  private final ProviderSettings settings;
  private final ProviderHttp http;
  private final InstantSource clock;

  private volatile @Nullable Published published;
  private volatile Instant fetchedAt = Instant.MIN;
  private CompletableFuture<Published> lastFetch =
      CompletableFuture.failedFuture(new IllegalStateException());

  public OidcProvider(Vertx vertx, ProviderSettings settings, InstantSource clock) {
    this.settings = settings;
    this.http = new ProviderHttp(vertx, settings);
    this.clock = clock;
  }

  public ProviderHttp http() {
    return http;
  }

  /** Fetches in the background, so that tokens can be checked if the provider goes down later. */
  public void prefetch() {
    fetch(FIRST_FETCH_PAUSE).subscribe().with(fetched -> {}, logged -> {});
  }

  public Uni<ProviderDocument> document() {
    return current().map(Published::document);
  }

  /** Checks the signature, the issuer and the times. An outage is not reported as a bad token. */
  public Uni<VerifiedToken> verify(String token) {
    return current()
        .chain(
            known -> {
              Jwt jwt = Jwt.parse(token);
              Uni<Published> latest =
                  keysFor(jwt, known).isEmpty()
                      ? fetch(UNKNOWN_KEY_PAUSE).onFailure().recoverWithItem(known)
                      : Uni.createFrom().item(known);
              return latest.map(
                  found ->
                      jwt.verify(keysFor(jwt, found), issuers(found), clock.instant(), CLOCK_SKEW));
            });
  }

  private List<String> issuers(Published known) {
    List<String> issuers = new ArrayList<>(known.document().issuers());
    settings.issuer().ifPresent(issuers::add);
    return issuers;
  }

  private static List<JWK> keysFor(Jwt jwt, Published known) {
    String id = jwt.header().getKeyID();
    return known.keys().stream().filter(key -> id == null || id.equals(key.getKeyID())).toList();
  }

  private Uni<Published> current() {
    return Uni.createFrom()
        .deferred(
            () -> {
              Published known = published;
              if (known == null) {
                return fetch(FIRST_FETCH_PAUSE);
              }
              if (isDue(REFRESH_INTERVAL)) {
                prefetch();
              }
              return Uni.createFrom().item(known);
            });
  }

  private boolean isDue(Duration pause) {
    return !clock.instant().isBefore(fetchedAt.plus(pause));
  }

  /** The outcome of a new fetch, or of the last one if that began less than the pause ago. */
  private synchronized Uni<Published> fetch(Duration pause) {
    if (lastFetch.isDone() && isDue(pause)) {
      fetchedAt = clock.instant();
      lastFetch =
          fetchDocument(settings.documents())
              .chain(this::withKeys)
              .invoke(fetched -> published = fetched)
              .subscribeAsCompletionStage();
    }
    return Uni.createFrom().completionStage(lastFetch.copy());
  }

  private Uni<ProviderDocument> fetchDocument(List<URI> places) {
    String url = places.get(0).toString();
    return http.get(url)
        .chain(
            answer -> {
              Optional<ProviderDocument> document = document(answer);
              if (document.isEmpty() && answer.status() < 500 && places.size() > 1) {
                return fetchDocument(places.subList(1, places.size()));
              }
              String cause = "it answered %d and no discovery document".formatted(answer.status());
              return Uni.createFrom()
                  .item(document.orElseThrow(() -> ProviderHttp.outage(url, cause)));
            });
  }

  private static Optional<ProviderDocument> document(ProviderAnswer answer) {
    try {
      return Optional.of(answer)
          .filter(found -> found.status() == 200)
          .map(found -> new ProviderDocument(TokenClaims.parse(found.body())))
          .filter(
              found ->
                  found.endpoint("issuer").isPresent() && found.endpoint("jwks_uri").isPresent());
    } catch (Unauthenticated notJson) {
      return Optional.empty();
    }
  }

  private Uni<Published> withKeys(ProviderDocument document) {
    String url = document.endpoint("jwks_uri").orElseThrow();
    return http.get(url).map(answer -> new Published(document, signingKeys(url, answer)));
  }

  /** A symmetric key that is published is no secret, so only public keys are kept. */
  private static List<JWK> signingKeys(String url, ProviderAnswer answer) {
    try {
      return JWKSet.parse(answer.body()).toPublicJWKSet().getKeys().stream()
          .filter(key -> !KeyUse.ENCRYPTION.equals(key.getKeyUse()))
          .toList();
    } catch (ParseException e) {
      throw ProviderHttp.outage(
          url, "it answered %d and no keys: %s".formatted(answer.status(), e.getMessage()));
    }
  }
}
