package turboprop.admin.catalog;

import com.google.protobuf.UnknownFieldSet;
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
import turboprop.admin.timetable.Timetable;
import turboprop.state.v1.Activator;

/** A schedule as activation starts it. From then on the scheduler moves it along. */
@Entity
@Table(name = "schedules")
class ScheduleRow {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  @Nullable Long id;

  @Column(name = "launch_plan_id")
  long planKey;

  /** A Schedule, followed by its Activator. */
  byte[] schedule;

  @Column(name = "next_tick")
  Instant nextTick;

  @Column(name = "due_at")
  Instant dueAt;

  ScheduleRow() {}

  private ScheduleRow(long planKey, byte[] schedule, Timetable timetable, Instant now) {
    this.planKey = planKey;
    this.schedule = schedule;
    nextTick = timetable.first(now);
    dueAt = timetable.dueAt(nextTick);
  }

  static Optional<ScheduleRow> startedFor(LaunchPlanRow plan, Activator activator, Instant now) {
    return Timetable.of(scheduleOf(plan))
        .map(timetable -> new ScheduleRow(plan.key(), stored(plan, activator), timetable, now));
  }

  static byte[] stored(LaunchPlanRow plan, Activator activator) {
    // A client's unknown field must not be read as the activator.
    Schedule known =
        scheduleOf(plan).toBuilder().setUnknownFields(UnknownFieldSet.getDefaultInstance()).build();
    return known.toByteString().concat(activator.toByteString()).toByteArray();
  }

  private static Schedule scheduleOf(LaunchPlanRow plan) {
    return plan.toContent().getSpec().getEntityMetadata().getSchedule();
  }
}
