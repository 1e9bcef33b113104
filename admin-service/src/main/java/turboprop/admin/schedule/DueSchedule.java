package turboprop.admin.schedule;

import flyteidl.admin.Schedule;
import flyteidl.core.Identifier;
import java.time.Instant;
import turboprop.admin.timetable.Timetable;

/**
 * A schedule that was due, and that this replica has taken up for a while.
 *
 * @param pending its earliest tick that is not yet dealt with
 * @param now by the database's clock, which all replicas share
 */
record DueSchedule(
    long key, Identifier plan, Schedule schedule, Instant pending, int failures, Instant now) {
  Timetable timetable() {
    return Timetable.of(schedule).orElseThrow();
  }
}
