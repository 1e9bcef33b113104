package turboprop.admin.edge.browser;

import com.nimbusds.oauth2.sdk.auth.ClientSecretBasic;
import com.nimbusds.oauth2.sdk.auth.Secret;
import com.nimbusds.oauth2.sdk.id.ClientID;
import com.nimbusds.oauth2.sdk.pkce.CodeChallenge;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import com.nimbusds.oauth2.sdk.pkce.CodeVerifier;
import io.smallrye.mutiny.Uni;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.edge.oidc.OidcProvider;
import turboprop.admin.edge.oidc.ProviderDocument;
import turboprop.admin.edge.oidc.ProviderHttp.ProviderAnswer;
import turboprop.workflow.Text;

/** Admin's side of OAuth's authorization code flow with PKCE. */
public final class CodeFlow {
  /** The ID token and the refresh token are empty if the provider gave none. */
  public record Tokens(String access, String id, String refresh) {}

  private final OidcProvider provider;
  private final BrowserClient client;

  public CodeFlow(OidcProvider provider, BrowserClient client) {
    this.provider = provider;
    this.client = client;
  }

  /** The challenge is also the nonce that the ID token must repeat. */
  static String challenge(String verifier) {
    return CodeChallenge.compute(CodeChallengeMethod.S256, new CodeVerifier(verifier)).getValue();
  }

  Uni<String> signInUrl(String callback, String state, String verifier) {
    var parameters =
        Map.ofEntries(
            Map.entry("response_type", "code"),
            Map.entry("client_id", client.id()),
            Map.entry("redirect_uri", callback),
            Map.entry("scope", String.join(" ", client.scopes())),
            Map.entry("audience", client.audience()),
            Map.entry("state", state),
            Map.entry("nonce", challenge(verifier)),
            Map.entry("code_challenge", challenge(verifier)),
            Map.entry("code_challenge_method", "S256"));
    return provider
        .document()
        .map(document -> withQuery(required(document, "authorization_endpoint"), parameters));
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
    return post("revocation_endpoint", Map.of("token", refreshToken));
  }

  /** Where the browser can end its session at the provider, if the provider has such a page. */
  Uni<Optional<String>> signOutUrl() {
    return provider
        .document()
        .map(document -> document.endpoint("end_session_endpoint"))
        .map(found -> found.map(url -> withQuery(url, Map.of("client_id", client.id()))));
  }

  private Uni<Tokens> tokens(Map<String, String> grant, String previousRefreshToken) {
    return post("token_endpoint", grant)
        .map(CodeFlow::granted)
        .map(
            answer ->
                new Tokens(
                    answer.getString("access_token"),
                    answer.getValue("id_token") instanceof String id ? id : "",
                    answer.getValue("refresh_token") instanceof String next
                        ? next
                        : previousRefreshToken));
  }

  private static JsonObject granted(ProviderAnswer response) {
    int status = response.status();
    JsonObject answer = parse(response.body());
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

  private Uni<ProviderAnswer> post(String endpoint, Map<String, String> form) {
    return provider
        .document()
        .chain(
            document -> {
              Optional<String> basic =
                  client
                      .secret()
                      .filter(secret -> !document.wantsSecretInForm())
                      .map(
                          secret ->
                              new ClientSecretBasic(new ClientID(client.id()), new Secret(secret)))
                      .map(ClientSecretBasic::toHTTPAuthorizationHeader);
              Map<String, String> fields = new TreeMap<>(form);
              if (basic.isEmpty()) {
                fields.put("client_id", client.id());
                fields.put("client_secret", client.secret().orElse(""));
              }
              return provider.http().post(required(document, endpoint), encode(fields), basic);
            });
  }

  private static String required(ProviderDocument document, String name) {
    return document
        .endpoint(name)
        .orElseThrow(() -> new FailedPrecondition("The issuer names no " + name));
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
    return URLEncoder.encode(text, StandardCharsets.UTF_8).replace("+", "%20");
  }
}
