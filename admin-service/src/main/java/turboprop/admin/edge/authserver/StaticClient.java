package turboprop.admin.edge.authserver;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.nimbusds.oauth2.sdk.GrantType;
import com.nimbusds.oauth2.sdk.OAuth2Error;
import com.nimbusds.oauth2.sdk.Scope;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import turboprop.admin.edge.http.OAuthResponses.OAuthRefusal;
import turboprop.runtime.config.Section;

/**
 * An OAuth client from Flyte's {@code staticClients}.
 *
 * @param secretHash bcrypt's text. Empty if the settings hold none, and then no secret is right
 */
public record StaticClient(
    String id,
    boolean isPublic,
    Optional<String> secretHash,
    List<String> redirectUris,
    List<String> grantTypes,
    List<String> responseTypes,
    List<String> scopes) {

  /** The scope that asks for a refresh token. */
  static final String OFFLINE = "offline";

  /** Flyte also has a built-in client with a published secret, which is left out. */
  private static final List<String> BUILT_IN = List.of("flytectl", "flyte-cli");

  private static final List<String> CALLBACKS =
      List.of("http://localhost:53593/callback", "http://localhost:12345/callback");
  private static final List<String> SCOPES = List.of("all", OFFLINE, "access_token");
  private static final List<String> OF_PEOPLE = List.of("authorization_code", "refresh_token");
  private static final List<String> CODE = List.of("code");
  private static final String BCRYPT = "\\$2[aby]\\$(0[4-9]|1[0-6])\\$[./A-Za-z0-9]{53}";

  static Map<String, StaticClient> all(Section self) {
    Map<String, StaticClient> clients = new HashMap<>();
    Map<String, Section> entries = self.sectionMap("staticClients");
    entries.forEach(
        (name, entry) -> {
          StaticClient client = of(name, entry);
          if (clients.put(client.id(), client) != null) {
            throw entry.invalid("id", "must not be another client's, got '" + client.id() + "'");
          }
        });
    BUILT_IN.stream()
        .filter(name -> !entries.containsKey(name))
        .forEach(
            name ->
                clients.putIfAbsent(
                    name,
                    new StaticClient(
                        name, true, Optional.empty(), CALLBACKS, OF_PEOPLE, CODE, SCOPES)));
    return Map.copyOf(clients);
  }

  private static StaticClient of(String name, Section entry) {
    Optional<String> secret = entry.nonEmptyString("client_secret");
    boolean isBuiltIn = BUILT_IN.contains(name);
    boolean isPublic = entry.bool("public", isBuiltIn && secret.isEmpty());
    return new StaticClient(
        entry.nonEmptyString("id").orElse(name),
        isPublic,
        secret.flatMap(StaticClient::hash),
        list(entry, "redirect_uris", isBuiltIn ? CALLBACKS : List.of()),
        list(entry, "grant_types", isPublic ? OF_PEOPLE : List.of("client_credentials")),
        list(entry, "response_types", CODE),
        list(entry, "scopes", SCOPES));
  }

  private static List<String> list(Section entry, String key, List<String> fallback) {
    List<String> values = entry.strings(key);
    return entry.has(key) ? values : fallback;
  }

  /**
   * Flyte writes the hash in base64. Its chart demands a value, so unused clients have any text.
   */
  private static Optional<String> hash(String text) {
    return Stream.concat(Stream.of(text), decoded(text).stream())
        .map(String::strip)
        .filter(hash -> hash.matches(BCRYPT))
        .findFirst();
  }

  private static Optional<String> decoded(String text) {
    try {
      return Optional.of(new String(Base64.getMimeDecoder().decode(text), US_ASCII));
    } catch (IllegalArgumentException notBase64) {
      return Optional.empty();
    }
  }

  /** Flyte has no device flow, so its settings never name it. It goes with the code flow. */
  boolean mayUse(GrantType type) {
    if (type.equals(GrantType.CLIENT_CREDENTIALS) && isPublic) {
      return false;
    }
    return grantTypes.contains(type.getValue())
        || (type.equals(GrantType.DEVICE_CODE) && mayUse(GrantType.AUTHORIZATION_CODE));
  }

  void require(GrantType type) {
    if (!mayUse(type)) {
      throw new OAuthRefusal(
          OAuth2Error.UNAUTHORIZED_CLIENT, "The client may not use this grant type");
    }
  }

  /** Those of the asked scopes that the client may have, or all of its own if none are asked. */
  Scope grant(@Nullable Scope asked) {
    List<String> wanted = asked == null || asked.isEmpty() ? scopes : asked.toStringList();
    String[] granted =
        wanted.stream()
            .map(
                scope ->
                    scope.equals("offline_access") && !scopes.contains(scope) ? OFFLINE : scope)
            .filter(scopes::contains)
            .toArray(String[]::new);
    if (granted.length == 0) {
      throw new OAuthRefusal(OAuth2Error.INVALID_SCOPE, "The client may have none of these scopes");
    }
    return new Scope(granted);
  }

  boolean getsRefreshToken(Scope granted) {
    return mayUse(GrantType.REFRESH_TOKEN)
        && (granted.contains(OFFLINE) || granted.contains("offline_access"));
  }

  @Override
  public String toString() {
    return id;
  }
}
