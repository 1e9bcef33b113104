package turboprop.admin.launch.settings;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;

/**
 * The annotations that say who launched an execution. Others rely on them, so while they are on, no
 * request, launch plan or attribute can set them.
 */
public record IdentityAnnotations(boolean enabled, String prefix, List<String> keys) {
  private static final String DNS_NAME = "(?=.{1,253}$)[a-z0-9]([a-z0-9.-]*[a-z0-9])?";

  static IdentityAnnotations read(Section admin) {
    return new IdentityAnnotations(
        admin.bool("injectIdentityAnnotations", false),
        admin
            .value(
                "identityAnnotationPrefix",
                ValueParsers.matching(DNS_NAME, "a domain name in lower case"))
            .orElse("flyte.org"),
        admin.strings("identityAnnotationKeys"));
  }

  /** For the verified claims of a token. Empty claims give none. */
  public Map<String, String> of(Struct claims) {
    String subject = text(claims, "sub");
    String client = text(claims, "client_id", "cid", "appid", "azp");
    boolean isProgram =
        !client.isEmpty()
            && (List.of("", client, client + "@clients").contains(subject)
                || text(claims, "idtyp").equals("app")
                || subject.equals(text(claims, "oid"))
                || text(claims, "preferred_username").equals("service-account-" + client));
    Struct profile =
        claims.getFieldsOrDefault("user_info", Value.getDefaultInstance()).getStructValue();
    String email = text(claims, "email").isEmpty() ? text(profile, "email") : text(claims, "email");
    Map<String, String> known =
        isProgram
            ? Map.of("email", client, "sub", client, "id", client)
            : Map.of("email", email, "sub", subject);
    Map<String, String> annotations = new TreeMap<>();
    keys.stream()
        .filter(key -> enabled && !known.getOrDefault(key, "").isEmpty())
        .forEach(
            key ->
                annotations.put(prefix + (isProgram ? "/app-" : "/user-") + key, known.get(key)));
    return annotations;
  }

  /** Those of an execution's annotations that are of this kind. */
  public Map<String, String> among(Map<String, String> annotations) {
    Map<String, String> found = new TreeMap<>(annotations);
    found.keySet().removeIf(name -> !covers(name));
    return found;
  }

  Map<String, String> without(Map<String, String> annotations) {
    Map<String, String> others = new TreeMap<>(annotations);
    others.keySet().removeIf(this::covers);
    return others;
  }

  private boolean covers(String name) {
    return enabled
        && name.startsWith(prefix + "/")
        && name.substring(prefix.length()).matches("/(user|app)-(email|sub|id)");
  }

  private static String text(Struct claims, String... names) {
    return Stream.of(names)
        .map(name -> claims.getFieldsOrDefault(name, Value.getDefaultInstance()).getStringValue())
        .filter(text -> !text.isEmpty())
        .findFirst()
        .orElse("");
  }
}
