package turboprop.sandbox.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import flyteidl.service.AuthMetadataServiceGrpc;
import flyteidl.service.OAuth2MetadataRequest;
import flyteidl.service.PublicClientAuthConfigRequest;
import flyteidl.service.PublicClientAuthConfigResponse;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import turboprop.sandbox.Refusal;
import turboprop.sandbox.Trust;
import turboprop.sandbox.client.ClientConfig.Option;

/** OAuth's client-credentials grant, made as flytekit makes it. Safe for any thread. */
final class ClientCredentials {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final ClientConfig config;
  private final Optional<Trust> trust;
  private final String tokenEndpoint;
  private final PublicClientAuthConfigResponse advice;

  private String token = "";
  private Instant renewal = Instant.MIN;

  private ClientCredentials(ClientConfig config, Optional<Trust> trust, Channel admin) {
    var metadata =
        AuthMetadataServiceGrpc.newBlockingStub(admin)
            .withDeadlineAfter(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    this.config = config;
    this.trust = trust;
    this.advice =
        metadata.getPublicClientConfig(PublicClientAuthConfigRequest.getDefaultInstance());
    this.tokenEndpoint =
        metadata.getOAuth2Metadata(OAuth2MetadataRequest.getDefaultInstance()).getTokenEndpoint();
  }

  static boolean areChosenIn(ClientConfig config) {
    return config
        .get(Option.AUTH_MODE)
        .orElse("")
        .matches("(?i)ClientSecret|client_credentials|basic");
  }

  /** Asks admin where to sign in. Empty if it has no sign-in. */
  static Optional<ClientCredentials> at(Channel admin, ClientConfig config, Optional<Trust> trust) {
    try {
      return Optional.of(new ClientCredentials(config, trust, admin));
    } catch (StatusRuntimeException e) {
      if (e.getStatus().getCode() == Status.Code.UNIMPLEMENTED) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** A token is renewed halfway through its life, so a long command never sends a stale one. */
  synchronized String token() {
    if (Instant.now().isAfter(renewal)) {
      JsonObject answer = fetch();
      if (!(answer.getValue("access_token") instanceof String issued)) {
        throw refusal(answer.getString("error", "it gave no token"));
      }
      long lifetime =
          answer.getValue("expires_in") instanceof Number seconds ? seconds.intValue() : 0;
      token = issued;
      renewal = Instant.now().plusSeconds(lifetime / 2);
    }
    return token;
  }

  private String form() {
    String scopes =
        config
            .get(Option.SCOPES)
            .map(list -> list.replaceAll("\\s*,\\s*", " "))
            .orElseGet(() -> String.join(" ", advice.getScopesList()));
    String audience = config.get(Option.AUDIENCE).orElseGet(advice::getAudience);
    return "grant_type=client_credentials&scope="
        + encoded(scopes)
        + (audience.isEmpty() ? "" : "&audience=" + encoded(audience));
  }

  private JsonObject fetch() {
    HttpClient.Builder client = HttpClient.newBuilder().connectTimeout(TIMEOUT);
    trust.ifPresent(roots -> client.sslContext(roots.context()));
    try {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create(tokenEndpoint))
              .timeout(TIMEOUT)
              .header("Authorization", basicAuthorization())
              .header("Content-Type", "application/x-www-form-urlencoded")
              .POST(HttpRequest.BodyPublishers.ofString(form()))
              .build();
      return new JsonObject(
          client.build().send(request, HttpResponse.BodyHandlers.ofString()).body());
    } catch (DecodeException e) {
      throw refusal("its answer is not JSON");
    } catch (IOException | IllegalArgumentException e) {
      throw refusal(e.toString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw refusal("interrupted");
    }
  }

  private String basicAuthorization() {
    String id = config.get(Option.CLIENT_ID).orElseThrow(() -> missing("admin.clientId"));
    String secret =
        config
            .get(Option.CLIENT_SECRET_ENV_VAR)
            .flatMap(config::variable)
            .or(() -> config.get(Option.CLIENT_SECRET_LOCATION).map(ClientCredentials::contentOf))
            .or(() -> config.get(Option.CLIENT_SECRET))
            .orElseThrow(() -> missing("admin.clientSecretLocation or admin.clientSecretEnvVar"));
    String pair = encoded(id) + ":" + encoded(secret);
    return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
  }

  private static String contentOf(String file) {
    try {
      return Files.readString(Path.of(file)).strip();
    } catch (IOException e) {
      throw new Refusal("Cannot read the client secret in %s: %s".formatted(file, e));
    }
  }

  private static String encoded(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  private static Refusal missing(String key) {
    return new Refusal("Cannot sign in: Flyte's client configuration gives no " + key);
  }

  private Refusal refusal(String reason) {
    return new Refusal("Cannot sign in at %s: %s".formatted(tokenEndpoint, reason));
  }
}
