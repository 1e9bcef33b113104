package turboprop.admin.catalog.registry;

import com.google.protobuf.Struct;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanState;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Optional;
import org.hibernate.reactive.mutiny.Mutiny;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.api.ScheduleGuard;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.orm.HibernateSessions;

/** Keeps at most one version of a launch plan active, and runs that version's schedule. */
@Singleton
final class LaunchPlanActivation {
  private final HibernateSessions sessions;
  private final ScheduleGuard guard;

  LaunchPlanActivation(HibernateSessions sessions, ScheduleGuard guard) {
    this.guard = guard;
    this.sessions = sessions;
  }

  Uni<LaunchPlan> getActive(NamedEntityIdentifier id) {
    IdentifierRules.check(id);
    String absent =
        "No version of launch plan %s is active".formatted(IdentifierRules.describe(id));
    return sessions
        .read(session -> active(session, id.getProject(), id.getDomain(), id.getName()))
        .map(found -> found.orElseThrow(() -> new NotFound(absent)))
        .map(LaunchPlanRow::toLaunchPlan);
  }

  /** Activating an active version keeps its ticks, and makes its schedule run as the caller. */
  Uni<Void> set(Identifier given, LaunchPlanState state, Identity caller) {
    Identifier id = IdentifierRules.as(ResourceType.LAUNCH_PLAN, given);
    if (state == LaunchPlanState.UNRECOGNIZED) {
      throw new InvalidRequest("state must be ACTIVE or INACTIVE");
    }
    Optional<Struct> claims = guard.claimsToKeep(caller);
    return sessions.writeAlone(
        String.join("/", "activation", id.getProject(), id.getDomain(), id.getName()),
        session ->
            VersionStore.find(session, VersionKind.LAUNCH_PLANS, id)
                .map(found -> found.orElseThrow(() -> VersionStore.absent(id)))
                .chain(plan -> change(session, plan, state, claims)));
  }

  private static Uni<Void> change(
      Mutiny.StatelessSession session,
      LaunchPlanRow plan,
      LaunchPlanState state,
      Optional<Struct> claims) {
    if (plan.state == state.getNumber()) {
      return claims.map(kept -> takeOver(session, plan, kept)).orElse(nothing());
    }
    if (state == LaunchPlanState.INACTIVE) {
      return deactivate(session, plan);
    }
    return active(session, plan.project, plan.domain, plan.name)
        .chain(other -> other.map(row -> deactivate(session, row)).orElse(nothing()))
        .chain(() -> activate(session, plan, claims));
  }

  private static Uni<Void> takeOver(
      Mutiny.StatelessSession session, LaunchPlanRow plan, Struct claims) {
    return session
        .createMutationQuery(
            "update ScheduleRow set activatorClaims = :claims where planKey = :plan")
        .setParameter("claims", claims.toByteArray())
        .setParameter("plan", plan.key())
        .executeUpdate()
        .replaceWithVoid();
  }

  private static Uni<Void> activate(
      Mutiny.StatelessSession session, LaunchPlanRow plan, Optional<Struct> claims) {
    Instant now = Instant.now();
    return session
        .update(plan.become(LaunchPlanState.ACTIVE, now))
        .chain(
            () -> ScheduleRow.startedFor(plan, claims, now).map(session::insert).orElse(nothing()));
  }

  private static Uni<Void> deactivate(Mutiny.StatelessSession session, LaunchPlanRow plan) {
    return session
        .createMutationQuery("delete from ScheduleRow where planKey = :plan")
        .setParameter("plan", plan.key())
        .executeUpdate()
        .chain(() -> session.update(plan.become(LaunchPlanState.INACTIVE, Instant.now())));
  }

  private static Uni<Optional<LaunchPlanRow>> active(
      Mutiny.StatelessSession session, String project, String domain, String name) {
    return session
        .createSelectionQuery(
            "from LaunchPlanRow where project = :project and domain = :domain and name = :name"
                + " and state = "
                + LaunchPlanState.ACTIVE_VALUE,
            LaunchPlanRow.class)
        .setParameter("project", project)
        .setParameter("domain", domain)
        .setParameter("name", name)
        .getSingleResultOrNull()
        .map(Optional::ofNullable);
  }

  private static Uni<Void> nothing() {
    return Uni.createFrom().voidItem();
  }
}
