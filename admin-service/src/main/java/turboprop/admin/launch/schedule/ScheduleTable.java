package turboprop.admin.launch.schedule;

import com.google.protobuf.Struct;
import flyteidl.admin.Schedule;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import turboprop.admin.base.rows.Stored;

/**
 * A schedule's place in time. A claim only spares replicas the same work: each change is
 * conditional on the tick that was claimed, so one that outlives its claim can move nothing
 * backwards.
 */
@Singleton
final class ScheduleTable {
  /** The least time between two launches of one schedule, which paces its catch-up. */
  static final Duration PACE = Duration.ofMillis(200);

  private static final String CLAIM =
      """
      with due as materialized (
        select id from admin.schedules where due_at <= now()
        order by due_at limit $1 for update skip locked)
      update admin.schedules s set due_at = now() + interval '15 seconds'
      from due, admin.launch_plans l where s.id = due.id and l.id = s.launch_plan_id
      returning s.id, s.schedule, s.activator_claims, s.next_tick, s.failures, now(),
        l.project, l.domain, l.name, l.version
      """;
  private static final String ADVANCE =
      """
      update admin.schedules set
        next_tick = $3, due_at = greatest($4, now() + $5::int8 * interval '1 millisecond'),
        failures = 0, last_tick = $6, last_error = $7,
        resumed_at = case when $6 > next_tick then $6 else resumed_at end
      where id = $1 and next_tick = $2
      """;
  private static final String POSTPONE =
      """
      update admin.schedules set
        due_at = now() + $3::int8 * interval '1 millisecond', failures = failures + 1, last_error = $4
      where id = $1 and next_tick = $2
      """;

  private final Pool pool;

  ScheduleTable(@ReactiveDataSource("admin") Pool pool) {
    this.pool = pool;
  }

  /** The schedules that have been due for longest. */
  Uni<List<DueSchedule>> claim(int limit) {
    return pool.preparedQuery(CLAIM)
        .execute(Tuple.of(limit))
        .map(
            rows -> {
              List<DueSchedule> claims = new ArrayList<>();
              rows.forEach(row -> claims.add(dueOf(row)));
              return claims;
            });
  }

  /** Moves past a tick. The error is empty unless its launch was refused. */
  Uni<Void> advance(DueSchedule due, Instant tick, String error) {
    var timetable = due.timetable();
    Instant next = timetable.after(tick);
    return change(ADVANCE, due, next, timetable.dueAt(next), PACE.toMillis(), tick, error);
  }

  /** Keeps the tick, for another try. */
  Uni<Void> postpone(DueSchedule due, Duration delay, String error) {
    return change(POSTPONE, due, delay.toMillis(), error);
  }

  static Identifier planOf(Row row) {
    return Identifier.newBuilder()
        .setResourceType(ResourceType.LAUNCH_PLAN)
        .setProject(row.getString("project"))
        .setDomain(row.getString("domain"))
        .setName(row.getString("name"))
        .setVersion(row.getString("version"))
        .build();
  }

  static Schedule scheduleOf(Row row) {
    return Stored.message(row, "schedule", Schedule.parser());
  }

  private static Optional<Struct> claimsOf(Row row) {
    return Optional.ofNullable(row.getValue("activator_claims"))
        .map(stored -> Stored.message(row, "activator_claims", Struct.parser()));
  }

  private Uni<Void> change(String sql, DueSchedule due, Object... values) {
    var parameters = Tuple.of(due.key(), due.pending().atOffset(ZoneOffset.UTC));
    for (Object value : values) {
      parameters.addValue(value instanceof Instant time ? time.atOffset(ZoneOffset.UTC) : value);
    }
    return pool.preparedQuery(sql).execute(parameters).replaceWithVoid();
  }

  private static DueSchedule dueOf(Row row) {
    return new DueSchedule(
        row.getLong("id"),
        planOf(row),
        scheduleOf(row),
        claimsOf(row),
        row.getOffsetDateTime("next_tick").toInstant(),
        row.getInteger("failures"),
        row.getOffsetDateTime("now").toInstant());
  }
}
