package turboprop.cli.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import com.google.protobuf.util.JsonFormat;
import com.google.protobuf.util.Values;
import flyteidl.service.AuthMetadataServiceGrpc;
import flyteidl.service.OAuth2MetadataRequest;
import flyteidl.service.PublicClientAuthConfigRequest;
import flyteidl.service.PublicClientAuthConfigResponse;
import io.grpc.Channel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import turboprop.cli.CommandException;
import turboprop.cli.connection.ClientConfig.ClientSetting;

/** OAuth's client-credentials grant, made as flytekit makes it. Safe for any thread. */
final class ClientCredentials {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);

  private final ClientConfig config;
  private final Optional<TrustedCertificates> trust;
  private final String tokenEndpoint;
  private final PublicClientAuthConfigResponse publicConfig;

  private String token = "";
  private Instant renewal = Instant.MIN;

  private ClientCredentials(
      ClientConfig config, Optional<TrustedCertificates> trust, Channel admin) {
    var metadata =
        AuthMetadataServiceGrpc.newBlockingStub(admin)
            .withDeadlineAfter(TIMEOUT.toSeconds(), TimeUnit.SECONDS);
    this.config = config;
    this.trust = trust;
    this.publicConfig =
        metadata.getPublicClientConfig(PublicClientAuthConfigRequest.getDefaultInstance());
    this.tokenEndpoint =
        metadata.getOAuth2Metadata(OAuth2MetadataRequest.getDefaultInstance()).getTokenEndpoint();
  }

  static boolean areChosenIn(ClientConfig config) {
    return config
        .get(ClientSetting.AUTH_MODE)
        .orElse("")
        .matches("(?i)ClientSecret|client_credentials|basic");
  }

  /** Asks admin where to sign in. Empty if it has no sign-in. */
  static Optional<ClientCredentials> at(
      Channel admin, ClientConfig config, Optional<TrustedCertificates> trust) {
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
      Map<String, Value> answer = fetch();
      Value absent = Value.getDefaultInstance();
      if (!answer.getOrDefault("access_token", absent).hasStringValue()) {
        throw failure(answer.getOrDefault("error", Values.of("it gave no token")).getStringValue());
      }
      int lifetime = (int) answer.getOrDefault("expires_in", absent).getNumberValue();
      token = answer.getOrDefault("access_token", absent).getStringValue();
      renewal = Instant.now().plusSeconds(lifetime / 2);
    }
    return token;
  }

  private String form() {
    String scopes =
        config
            .get(ClientSetting.SCOPES)
            .map(list -> list.replaceAll("\\s*,\\s*", " "))
            .orElseGet(() -> String.join(" ", publicConfig.getScopesList()));
    String audience = config.get(ClientSetting.AUDIENCE).orElseGet(publicConfig::getAudience);
    return "grant_type=client_credentials&scope="
        + encoded(scopes)
        + (audience.isEmpty() ? "" : "&audience=" + encoded(audience));
  }

  private Map<String, Value> fetch() {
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
      Struct.Builder answer = Struct.newBuilder();
      JsonFormat.parser()
          .merge(client.build().send(request, BodyHandlers.ofString()).body(), answer);
      return answer.getFieldsMap();
    } catch (InvalidProtocolBufferException e) {
      throw failure("its answer is not JSON");
    } catch (IOException | IllegalArgumentException e) {
      throw failure(e.toString());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure("interrupted");
    }
  }

  private String basicAuthorization() {
    String id = config.get(ClientSetting.CLIENT_ID).orElseThrow(() -> missing("admin.clientId"));
    String secret =
        config
            .get(ClientSetting.CLIENT_SECRET_ENV_VAR)
            .flatMap(config::variable)
            .or(
                () ->
                    config
                        .get(ClientSetting.CLIENT_SECRET_LOCATION)
                        .map(ClientCredentials::contentOf))
            .or(() -> config.get(ClientSetting.CLIENT_SECRET))
            .orElseThrow(() -> missing("admin.clientSecretLocation or admin.clientSecretEnvVar"));
    String pair = encoded(id) + ":" + encoded(secret);
    return "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
  }

  private static String contentOf(String file) {
    try {
      return Files.readString(Path.of(file)).strip();
    } catch (IOException e) {
      throw new CommandException("Cannot read the client secret in %s: %s".formatted(file, e));
    }
  }

  private static String encoded(String text) {
    return URLEncoder.encode(text, UTF_8);
  }

  private static CommandException missing(String key) {
    return new CommandException("Cannot sign in: Flyte's client configuration gives no " + key);
  }

  private CommandException failure(String reason) {
    return new CommandException("Cannot sign in at %s: %s".formatted(tokenEndpoint, reason));
  }
}
