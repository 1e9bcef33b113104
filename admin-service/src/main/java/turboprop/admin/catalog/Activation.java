package turboprop.admin.catalog;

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
import turboprop.admin.api.Identity;
import turboprop.admin.api.InvalidRequest;
import turboprop.admin.api.NotFound;
import turboprop.admin.api.ScheduleGuard;
import turboprop.admin.store.HibernateSessions;
import turboprop.state.v1.Activator;

/** Keeps at most one version of a launch plan active, and its schedule running exactly as long. */
@Singleton
final class Activation {
  private final HibernateSessions sessions;
  private final ScheduleGuard guard;

  Activation(HibernateSessions sessions, ScheduleGuard guard) {
    this.guard = guard;
    this.sessions = sessions;
  }

  Uni<LaunchPlan> getActive(NamedEntityIdentifier id) {
    Names.check(id);
    return sessions
        .read(session -> active(session, id.getProject(), id.getDomain(), id.getName()))
        .map(
            found ->
                found
                    .orElseThrow(
                        () ->
                            new NotFound(
                                "No version of launch plan %s is active"
                                    .formatted(Names.describe(id))))
                    .toLaunchPlan());
  }

  /** Activating an active version makes the caller its schedule's activator, and moves no tick. */
  Uni<Void> set(Identifier given, LaunchPlanState state, Identity caller) {
    Identifier id = Names.as(ResourceType.LAUNCH_PLAN, given);
    if (state == LaunchPlanState.UNRECOGNIZED) {
      throw new InvalidRequest("state must be ACTIVE or INACTIVE");
    }
    Activator.Builder activator = Activator.newBuilder();
    guard.claimsToKeep(caller).ifPresent(activator::setClaims);
    return sessions.writeAlone(
        String.join("/", "activation", id.getProject(), id.getDomain(), id.getName()),
        session ->
            Shelves.find(session, Shelf.LAUNCH_PLANS, id)
                .map(found -> found.orElseThrow(() -> Shelves.absent(id)))
                .chain(plan -> change(session, plan, state, activator.build())));
  }

  private static Uni<Void> change(
      Mutiny.StatelessSession session,
      LaunchPlanRow plan,
      LaunchPlanState state,
      Activator activator) {
    if (plan.state == state.getNumber()) {
      return activator.hasClaims() ? takeOver(session, plan, activator) : nothing();
    }
    if (state == LaunchPlanState.INACTIVE) {
      return deactivate(session, plan);
    }
    return active(session, plan.project, plan.domain, plan.name)
        .chain(other -> other.map(row -> deactivate(session, row)).orElse(nothing()))
        .chain(() -> activate(session, plan, activator));
  }

  private static Uni<Void> takeOver(
      Mutiny.StatelessSession session, LaunchPlanRow plan, Activator activator) {
    return session
        .createMutationQuery("update ScheduleRow set schedule = :schedule where planKey = :plan")
        .setParameter("schedule", ScheduleRow.stored(plan, activator))
        .setParameter("plan", plan.key())
        .executeUpdate()
        .replaceWithVoid();
  }

  private static Uni<Void> activate(
      Mutiny.StatelessSession session, LaunchPlanRow plan, Activator activator) {
    Instant now = Instant.now();
    return session
        .update(plan.become(LaunchPlanState.ACTIVE, now))
        .chain(
            () ->
                ScheduleRow.startedFor(plan, activator, now)
                    .map(session::insert)
                    .orElse(nothing()));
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
