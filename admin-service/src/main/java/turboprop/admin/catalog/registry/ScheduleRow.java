package turboprop.admin.catalog.registry;

import com.google.protobuf.Struct;
import flyteidl.admin.Schedule;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.admin.catalog.timetable.Timetable;

/** A schedule as activation starts it. From then on the scheduler moves it along. */
@Entity
@Table(name = "schedules")
class ScheduleRow {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  @Nullable Long id;

  @Column(name = "launch_plan_id")
  long planKey;

  byte[] schedule;

  /** A Struct of the activator's claims that have a say in roles. Null where sign-in is off. */
  @Column(name = "activator_claims")
  byte @Nullable [] activatorClaims;

  @Column(name = "next_tick")
  Instant nextTick;

  @Column(name = "due_at")
  Instant dueAt;

  ScheduleRow() {}

  private ScheduleRow(
      LaunchPlanRow plan, Optional<Struct> claims, Timetable timetable, Instant now) {
    planKey = plan.key();
    schedule = scheduleOf(plan).toByteArray();
    activatorClaims = claims.map(Struct::toByteArray).orElse(null);
    nextTick = timetable.first(now);
    dueAt = timetable.dueAt(nextTick);
  }

  static Optional<ScheduleRow> startedFor(
      LaunchPlanRow plan, Optional<Struct> claims, Instant now) {
    return Timetable.of(scheduleOf(plan))
        .map(timetable -> new ScheduleRow(plan, claims, timetable, now));
  }

  private static Schedule scheduleOf(LaunchPlanRow plan) {
    return plan.toContent().getSpec().getEntityMetadata().getSchedule();
  }
}
