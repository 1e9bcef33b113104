package turboprop.admin.edge.signin;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.edge.access.TokenPolicy;
import turboprop.admin.edge.access.TokenPolicy.RoleGrant;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** Reads which scope a token needs, and which claims give which roles. */
final class RoleSettings {
  private static final String ALL = "all";

  private RoleSettings() {}

  /** {@code clientScopes} are those that clients are told to ask for. */
  static TokenPolicy of(Section auth, List<String> clientScopes) {
    return new TokenPolicy(
        chosenScope(auth).orElseGet(() -> usualScopes(clientScopes)),
        auth.string("rolesClaim", "turboprop_roles"),
        auth.sections("grants").stream().map(RoleSettings::grant).toList());
  }

  /** What admin must ask for itself, to get an access token that it would take. */
  static List<String> scopesToAskFor(Configuration configuration, List<String> clientScopes) {
    List<String> plain = chosenScope(configuration.section("turboprop.auth")).orElse(List.of(ALL));
    List<String> ofApi = ofApi(clientScopes);
    return ofApi.isEmpty() || clientScopes.containsAll(plain) ? plain : ofApi;
  }

  private static Optional<List<String>> chosenScope(Section auth) {
    return auth.string("requiredScope").map(scope -> scope.isEmpty() ? List.of() : List.of(scope));
  }

  /** A token of Cognito has an API's scope in full, and one of Entra ID only its last part. */
  private static List<String> usualScopes(List<String> clientScopes) {
    if (clientScopes.contains(ALL)) {
      return List.of(ALL);
    }
    return Stream.concat(
            Stream.of(ALL),
            ofApi(clientScopes).stream()
                .flatMap(scope -> Stream.of(scope, scope.substring(scope.lastIndexOf('/') + 1))))
        .distinct()
        .toList();
  }

  /** Entra ID and Cognito have no plain scopes of a customer's own, only {@code API/NAME}. */
  private static List<String> ofApi(List<String> scopes) {
    return scopes.stream().filter(scope -> scope.matches(".+/[^/]+")).toList();
  }

  private static RoleGrant grant(Section grant) {
    String word = grant.requiredString("role");
    Role role =
        Role.named(word)
            .orElseThrow(
                () ->
                    grant.invalid("role", "must be viewer, launcher or admin, got '" + word + "'"));
    List<String> projects = grant.strings("projects");
    if (projects.isEmpty() || !projects.stream().allMatch(TokenPolicy::namesProjects)) {
      throw grant.invalid("projects", "must list project ids, or *, got " + projects);
    }
    return new RoleGrant(
        grant.string("claim", "groups"),
        grant.requiredString("value"),
        Permissions.of(role, projects));
  }
}
