package turboprop.admin.catalog.registry;

import com.google.protobuf.Struct;
import flyteidl.admin.Schedule;
import flyteidl.core.Identifier;
import jakarta.persistence.Column;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.Table;
import java.time.Instant;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.catalog.timetable.Timetable;
import turboprop.v1.ScheduleStatus;
import turboprop.workflow.Times;

/** The schedule of an active launch plan. Activation adds the row, and deactivation removes it. */
@Entity
@Table(name = "schedules")
class ScheduleRow {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  @Nullable Long id;

  @Column(name = "launch_plan_id")
  long planKey;

  byte[] schedule;

  /** A Struct of the activator's token claims that decide roles. Null where sign-in is off. */
  byte @Nullable [] activatorClaims;

  Instant nextTick;
  Instant dueAt;
  int failures;
  @Nullable Instant lastTick;
  String lastError = "";
  @Nullable Instant resumedAt;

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

  DueSchedule toDue(Identifier plan, Instant now) {
    Optional<Struct> claims =
        Optional.ofNullable(activatorClaims).map(bytes -> Stored.parse(bytes, Struct.parser()));
    return new DueSchedule(
        Objects.requireNonNull(id), plan, toSchedule(), claims, nextTick, failures, now);
  }

  ScheduleStatus toStatus(Identifier plan) {
    var status =
        ScheduleStatus.newBuilder()
            .setLaunchPlan(plan)
            .setSchedule(toSchedule())
            .setLastError(lastError)
            .setNextTick(Times.timestamp(nextTick));
    Optional.ofNullable(lastTick).map(Times::timestamp).ifPresent(status::setLastTick);
    Optional.ofNullable(resumedAt).map(Times::timestamp).ifPresent(status::setResumedAt);
    return status.build();
  }

  private Schedule toSchedule() {
    return Stored.parse(schedule, Schedule.parser());
  }

  private static Schedule scheduleOf(LaunchPlanRow plan) {
    return plan.toContent().getSpec().getEntityMetadata().getSchedule();
  }
}
