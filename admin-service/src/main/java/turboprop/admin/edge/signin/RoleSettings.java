package turboprop.admin.edge.signin;

import java.util.List;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.edge.access.TokenPolicy;
import turboprop.admin.edge.access.TokenPolicy.RoleGrant;
import turboprop.runtime.config.Section;

/** Reads which claims give which roles. */
final class RoleSettings {
  private RoleSettings() {}

  static TokenPolicy of(Section auth) {
    return new TokenPolicy(
        auth.string("requiredScope", "all"),
        auth.string("rolesClaim", "turboprop_roles"),
        auth.sections("grants").stream().map(RoleSettings::grant).toList());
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
