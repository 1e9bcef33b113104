package turboprop.admin.edge.access;

import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.error.PermissionDenied;

/** A role that a request needs in one project, or in {@link Permissions#EVERY_PROJECT}. */
record RequiredRole(Role role, String project) {
  static RequiredRole everywhere(Role role) {
    return new RequiredRole(role, Permissions.EVERY_PROJECT);
  }

  void require(String action, Identity identity) {
    if (!identity.permissions().allows(role, project)) {
      throw new PermissionDenied(
          "%s needs the role %s in %s, which '%s' does not have"
              .formatted(action, role.word(), place(), identity.subject()));
    }
  }

  private String place() {
    return project.equals(Permissions.EVERY_PROJECT)
        ? "every project"
        : "project '" + project + "'";
  }
}
