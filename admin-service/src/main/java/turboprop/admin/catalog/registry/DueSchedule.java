package turboprop.admin.catalog.registry;

import com.google.protobuf.Struct;
import flyteidl.admin.Schedule;
import flyteidl.core.Identifier;
import java.time.Instant;
import java.util.Optional;
import turboprop.admin.catalog.timetable.Timetable;

/**
 * A schedule that is due, and that this replica has claimed for a while.
 *
 * @param claims the token claims of the user who activated it
 * @param pending its earliest tick that is not yet dealt with
 * @param now by the database's clock, which all replicas share
 */
public record DueSchedule(
    long key,
    Identifier plan,
    Schedule schedule,
    Optional<Struct> claims,
    Instant pending,
    int failures,
    Instant now) {
  public Timetable timetable() {
    return Timetable.of(schedule).orElseThrow();
  }
}
