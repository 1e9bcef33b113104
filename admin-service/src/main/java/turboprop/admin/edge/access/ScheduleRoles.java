package turboprop.admin.edge.access;

import com.google.protobuf.Struct;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.error.PermissionDenied;
import turboprop.admin.edge.grpc.Identity;
import turboprop.admin.edge.grpc.Permissions;
import turboprop.admin.edge.grpc.Role;
import turboprop.admin.edge.grpc.ScheduleGuard;

/**
 * Applies today's grants to the claims that a schedule's activator had.
 *
 * @param policy empty where sign-in is off
 */
public record ScheduleRoles(Optional<TokenPolicy> policy) implements ScheduleGuard {
  @Override
  public Optional<Struct> claimsToKeep(Identity activator) {
    return policy.map(tokens -> tokens.decisive(new Claims(activator.claims())));
  }

  @Override
  public Optional<Permissions> check(String project, Optional<Struct> keptClaims) {
    return policy.map(
        tokens ->
            keptClaims
                .map(claims -> ofActivator(tokens, new Claims(claims), project))
                .orElseGet(() -> ofUnknownActivator(project)));
  }

  private static Permissions ofActivator(TokenPolicy tokens, Claims claims, String project) {
    Permissions permissions = tokens.permissions(claims);
    if (!permissions.allows(Role.LAUNCHER, project)) {
      throw new PermissionDenied(
          "The schedule was activated by '%s', who no longer has the role launcher in project '%s'. Restore the grant, or have a launcher activate the launch plan again"
              .formatted(claims.text("sub"), project));
    }
    return permissions;
  }

  /** It was activated without sign-in, and goes on using what it could use then. */
  private static Permissions ofUnknownActivator(String project) {
    return Permissions.union(
        Stream.of(
            Permissions.of(Role.LAUNCHER, List.of(project)),
            Permissions.of(Role.VIEWER, List.of(Permissions.EVERY_PROJECT))));
  }
}
