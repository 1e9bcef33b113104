package turboprop.admin.edge.access;

import com.google.protobuf.Struct;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.api.ScheduleGuard;
import turboprop.admin.base.error.PermissionDenied;

/** Applies today's grants to a schedule's activator. The policy is empty where sign-in is off. */
public record ScheduleRoles(Optional<TokenPolicy> policy) implements ScheduleGuard {
  @Override
  public Optional<Struct> claimsToKeep(Identity activator) {
    return policy.map(tokens -> tokens.roleClaims(new TokenClaims(activator.claims())));
  }

  @Override
  public Optional<Permissions> check(String project, Optional<Struct> keptClaims) {
    return policy.map(
        tokens ->
            keptClaims
                .map(claims -> ofActivator(tokens, new TokenClaims(claims), project))
                .orElseGet(() -> ofUnknownActivator(project)));
  }

  private static Permissions ofActivator(TokenPolicy tokens, TokenClaims claims, String project) {
    Permissions permissions = tokens.permissions(claims);
    if (!permissions.allows(Role.LAUNCHER, project)) {
      throw new PermissionDenied(
          "The schedule was activated by '%s', who no longer has the role launcher in project '%s'. Restore the grant, or have a launcher activate the launch plan again"
              .formatted(claims.text("sub"), project));
    }
    return permissions;
  }

  /** A schedule that was activated while sign-in was off may use any project's entities. */
  private static Permissions ofUnknownActivator(String project) {
    return new Permissions(Map.of(project, Role.LAUNCHER, Permissions.EVERY_PROJECT, Role.VIEWER));
  }
}
