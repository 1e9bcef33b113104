package turboprop.admin.edge.signin;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import io.vertx.mutiny.core.buffer.Buffer;
import io.vertx.mutiny.ext.web.client.HttpResponse;
import java.net.URLEncoder;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.error.Unavailable;
import turboprop.workflow.Text;

/** Admin's side of OAuth's authorization code flow with PKCE. */
final class CodeFlow {
  /** The refresh token is empty if the issuer gave none. */
  record Tokens(String access, String refresh) {}

  private final OidcIssuer issuer;
  private final BrowserClient client;
  private final String scope;
  private final String audience;

  CodeFlow(OidcIssuer issuer, IssuerSettings settings, String requiredScope) {
    this.issuer = issuer;
    this.client = settings.browserClient();
    this.scope = client.scope(requiredScope);
    this.audience = settings.clientConfig().getAudience();
  }

  Uni<String> signInUrl(String callback, String state, String verifier) {
    byte[] hash = Hashing.sha256().hashString(verifier, UTF_8).asBytes();
    String challenge = Base64.getUrlEncoder().withoutPadding().encodeToString(hash);
    var parameters =
        Map.ofEntries(
            Map.entry("response_type", "code"),
            Map.entry("client_id", client.id()),
            Map.entry("redirect_uri", callback),
            Map.entry("scope", scope),
            Map.entry("audience", audience),
            Map.entry("state", state),
            Map.entry("code_challenge", challenge),
            Map.entry("code_challenge_method", "S256"));
    return required("authorization_endpoint").map(url -> withQuery(url, parameters));
  }

  Uni<Tokens> redeem(String code, String callback, String verifier) {
    return tokens(
        Map.of(
            "grant_type", "authorization_code",
            "code", code,
            "redirect_uri", callback,
            "code_verifier", verifier),
        "");
  }

  Uni<Tokens> refresh(String refreshToken) {
    return tokens(
        Map.of("grant_type", "refresh_token", "refresh_token", refreshToken), refreshToken);
  }

  Uni<?> revoke(String refreshToken) {
    return required("revocation_endpoint").chain(url -> post(url, Map.of("token", refreshToken)));
  }

  /** Where the browser can end its session at the issuer, if the issuer has such a page. */
  Uni<Optional<String>> signOutUrl() {
    return issuer
        .endpoint("end_session_endpoint")
        .map(found -> found.map(url -> withQuery(url, Map.of("client_id", client.id()))));
  }

  private Uni<Tokens> tokens(Map<String, String> grant, String previousRefreshToken) {
    return required("token_endpoint")
        .chain(url -> post(url, grant))
        .map(CodeFlow::granted)
        .map(
            answer ->
                new Tokens(
                    answer.getString("access_token", ""),
                    Objects.requireNonNullElse(
                        answer.getString("refresh_token"), previousRefreshToken)));
  }

  private static JsonObject granted(HttpResponse<Buffer> response) {
    int status = response.statusCode();
    JsonObject answer = parse(Objects.requireNonNullElse(response.bodyAsString(), ""));
    if (status == 200 && answer.getValue("access_token") instanceof String) {
      return answer;
    }
    if (status < 500 && answer.getValue("error") instanceof String error) {
      throw new Unauthenticated("The issuer gave no token: " + Text.shorten(error, 200));
    }
    throw new Unavailable("The OIDC issuer answered %d and no token. Try again".formatted(status));
  }

  private static JsonObject parse(String body) {
    try {
      return new JsonObject(body);
    } catch (DecodeException notJson) {
      return new JsonObject();
    }
  }

  private Uni<HttpResponse<Buffer>> post(String url, Map<String, String> form) {
    Optional<String> basic =
        client
            .secret()
            .map(secret -> (encode(client.id()) + ":" + encode(secret)).getBytes(UTF_8))
            .map(pair -> "Basic " + Base64.getEncoder().encodeToString(pair));
    Map<String, String> fields = new TreeMap<>(form);
    if (basic.isEmpty()) {
      fields.put("client_id", client.id());
    }
    return issuer.post(url, encode(fields), basic);
  }

  private Uni<String> required(String name) {
    return issuer
        .endpoint(name)
        .map(url -> url.orElseThrow(() -> new FailedPrecondition("The issuer names no " + name)));
  }

  private static String withQuery(String url, Map<String, String> parameters) {
    return url + (url.contains("?") ? "&" : "?") + encode(parameters);
  }

  private static String encode(Map<String, String> parameters) {
    return parameters.entrySet().stream()
        .filter(parameter -> !parameter.getValue().isEmpty())
        .map(parameter -> parameter.getKey() + "=" + encode(parameter.getValue()))
        .collect(Collectors.joining("&"));
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }
}
