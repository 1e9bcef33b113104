package turboprop.admin.catalog;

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

  @Column(name = "next_tick")
  Instant nextTick;

  @Column(name = "due_at")
  Instant dueAt;

  ScheduleRow() {}

  private ScheduleRow(long planKey, Schedule given, Timetable timetable, Instant now) {
    this.planKey = planKey;
    schedule = given.toByteArray();
    nextTick = timetable.first(now);
    dueAt = timetable.dueAt(nextTick);
  }

  static Optional<ScheduleRow> startedFor(LaunchPlanRow plan, Instant now) {
    Schedule given = plan.toContent().getSpec().getEntityMetadata().getSchedule();
    return Timetable.of(given).map(timetable -> new ScheduleRow(plan.key(), given, timetable, now));
  }
}
