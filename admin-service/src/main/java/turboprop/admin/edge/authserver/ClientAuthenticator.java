package turboprop.admin.edge.authserver;

import static java.nio.charset.StandardCharsets.UTF_8;

import at.favre.lib.crypto.bcrypt.BCrypt;
import at.favre.lib.crypto.bcrypt.LongPasswordStrategies;
import com.google.common.hash.Hashing;
import com.nimbusds.oauth2.sdk.OAuth2Error;
import com.nimbusds.oauth2.sdk.ParseException;
import com.nimbusds.oauth2.sdk.auth.ClientSecretBasic;
import io.smallrye.mutiny.Uni;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.edge.http.OAuthResponses.OAuthRefusal;

/**
 * Tells which client sent a request. bcrypt runs on the given executor, and only until a client has
 * shown its secret once. After that, wrong guesses cost nothing and cannot crowd the client out.
 */
final class ClientAuthenticator {
  /** Flyte's source and charts publish it as the secret of the client {@code flytepropeller}. */
  private static final String PUBLISHED_SECRET = "foobar";

  /** bcrypt ignores the rest. */
  private static final int MAX_SECRET_BYTES = 72;

  /** For each client, so that guesses at one client's secret refuse no other client. */
  static final int MAX_WAITING = 32;

  private record Presented(String id, String secret) {}

  private final Map<String, StaticClient> clients;
  private final Executor hashing;
  private final byte[] digestKey = new byte[32];
  private final Map<String, byte[]> knownDigests = new ConcurrentHashMap<>();
  private final Map<String, Semaphore> waiting = new ConcurrentHashMap<>();

  ClientAuthenticator(Map<String, StaticClient> clients, Executor hashing) {
    this.clients = clients;
    this.hashing = hashing;
    new SecureRandom().nextBytes(digestKey);
  }

  /** It may answer on any thread. */
  Uni<StaticClient> authenticate(OAuthForm form, Optional<String> authorization) {
    Presented presented = presented(form, authorization);
    if (presented.secret().equals(PUBLISHED_SECRET)) {
      throw refusal("This is Flyte's published default secret. Give the client another");
    }
    StaticClient client =
        Optional.ofNullable(clients.get(presented.id())).orElseThrow(ClientAuthenticator::wrong);
    if (client.isPublic()) {
      return Uni.createFrom().item(client);
    }
    return isRight(client, presented.secret())
        .map(
            right -> {
              if (!right) {
                throw wrong();
              }
              return client;
            });
  }

  /** A proxy in front of admin may use the header for a scheme of its own. */
  private static Presented presented(OAuthForm form, Optional<String> authorization) {
    Optional<String> basic =
        authorization.filter(header -> header.regionMatches(true, 0, "Basic ", 0, 6));
    if (basic.isEmpty()) {
      return new Presented(form.text("client_id"), form.text("client_secret"));
    }
    try {
      ClientSecretBasic parsed = ClientSecretBasic.parse(basic.get());
      return new Presented(parsed.getClientID().getValue(), parsed.getClientSecret().getValue());
    } catch (ParseException e) {
      throw refusal(
          "The Authorization header must hold the client's id and secret, each form-encoded");
    }
  }

  private Uni<Boolean> isRight(StaticClient client, String secret) {
    byte[] whole = secret.getBytes(UTF_8);
    // bcrypt repeats a secret with a NUL between, so "a\0a" would pass for "a".
    if (client.secretHash().isEmpty() || secret.isEmpty() || secret.contains("\0")) {
      return Uni.createFrom().item(false);
    }
    byte[] bytes = Arrays.copyOf(whole, Math.min(whole.length, MAX_SECRET_BYTES));
    byte[] digest = Hashing.hmacSha256(digestKey).hashBytes(bytes).asBytes();
    if (knownDigests.containsKey(client.id())) {
      return Uni.createFrom().item(isKnown(client, digest));
    }
    Semaphore room = waiting.computeIfAbsent(client.id(), id -> new Semaphore(MAX_WAITING));
    if (!room.tryAcquire()) {
      throw new ResourceExhausted(
          "Too many of this client's secrets wait to be checked. Try again later");
    }
    return Uni.createFrom()
        .completionStage(
            CompletableFuture.supplyAsync(() -> matchesHash(client, bytes, digest), hashing)
                .whenComplete((matches, failure) -> room.release()));
  }

  private boolean matchesHash(StaticClient client, byte[] secret, byte[] digest) {
    byte[] hash = client.secretHash().orElseThrow().getBytes(UTF_8);
    if (!knownDigests.containsKey(client.id())
        && BCrypt.verifyer(null, LongPasswordStrategies.none()).verify(secret, hash).verified) {
      knownDigests.put(client.id(), digest);
    }
    return isKnown(client, digest);
  }

  private boolean isKnown(StaticClient client, byte[] digest) {
    return MessageDigest.isEqual(knownDigests.get(client.id()), digest);
  }

  private static OAuthRefusal wrong() {
    return refusal("There is no such client, or its secret is wrong");
  }

  private static OAuthRefusal refusal(String reason) {
    return new OAuthRefusal(OAuth2Error.INVALID_CLIENT, reason);
  }
}
