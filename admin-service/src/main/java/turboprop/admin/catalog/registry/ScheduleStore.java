package turboprop.admin.catalog.registry;

import flyteidl.admin.Sort;
import flyteidl.core.Identifier;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.listing.Fields;
import turboprop.admin.base.listing.ListSchema;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.orm.HibernateSessions;
import turboprop.v1.ListSchedulesRequest;
import turboprop.v1.ScheduleStatus;

/**
 * Keeps each schedule's next tick. A claim only saves replicas from doing the same work. Each
 * change requires that the claimed tick is still the next, so a replica that outlives its claim
 * cannot move a schedule backwards.
 */
@Singleton
public final class ScheduleStore {
  /** The least time between two launches of one schedule, which paces its catch-up. */
  public static final Duration PACE = Duration.ofMillis(200);

  private static final long CLAIM_SECONDS = 15;
  private static final ListSchema SCHEDULES =
      ListSchema.of(
          "schedule",
          "admin.schedules s join admin.launch_plans l on l.id = s.launch_plan_id",
          Fields.of(),
          "l.project, l.domain, l.name");
  private static final String CLAIM =
      """
      with due as materialized (
        select id from admin.schedules where due_at <= now()
        order by due_at limit $1 for update skip locked)
      update admin.schedules s set due_at = now() + interval '%d seconds'
      from due where s.id = due.id returning s.*
      """
          .formatted(CLAIM_SECONDS);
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

  private final HibernateSessions sessions;
  private final VersionStore versions;

  ScheduleStore(HibernateSessions sessions, VersionStore versions) {
    this.sessions = sessions;
    this.versions = versions;
  }

  /** Claims the schedules that have been due for longest. */
  public Uni<List<DueSchedule>> claim(int limit) {
    return sessions
        .write(session -> HibernateSessions.select(session, CLAIM, ScheduleRow.class, limit))
        .chain(
            rows ->
                withPlans(
                    rows, (row, plan) -> row.toDue(plan, row.dueAt.minusSeconds(CLAIM_SECONDS))));
  }

  /** Moves past a tick. The error is empty unless the tick's launch was refused. */
  public Uni<Void> advance(DueSchedule due, Instant tick, String error) {
    var timetable = due.timetable();
    Instant next = timetable.after(tick);
    return change(
        ADVANCE,
        due.key(),
        due.pending(),
        next,
        timetable.dueAt(next),
        PACE.toMillis(),
        tick,
        error);
  }

  /** Keeps the tick, for another try. */
  public Uni<Void> postpone(DueSchedule due, Duration delay, String error) {
    return change(POSTPONE, due.key(), due.pending(), delay.toMillis(), error);
  }

  public Uni<Page<ScheduleStatus>> list(ListSchedulesRequest request, Permissions permissions) {
    int limit = request.getLimit() == 0 ? Integer.MAX_VALUE : request.getLimit();
    var query =
        SCHEDULES
            .query("", Sort.getDefaultInstance(), limit, request.getToken())
            .whereVisible("l.project", permissions)
            .whereGiven("l.project", request.getProject())
            .whereGiven("l.domain", request.getDomain());
    return sessions
        .page(query, query.select("s.*"), ScheduleRow.class)
        .chain(
            page ->
                withPlans(page.items(), ScheduleRow::toStatus)
                    .map(items -> new Page<>(items, page.token())));
  }

  private <T> Uni<List<T>> withPlans(
      List<ScheduleRow> rows, BiFunction<ScheduleRow, Identifier, T> view) {
    return versions
        .load(VersionKind.LAUNCH_PLANS, rows.stream().map(row -> row.planKey).toList())
        .map(
            plans ->
                plans.stream().collect(Collectors.toMap(VersionRow::key, VersionRow::identifier)))
        .map(
            ids ->
                rows.stream()
                    .map(row -> view.apply(row, Objects.requireNonNull(ids.get(row.planKey))))
                    .toList());
  }

  private Uni<Void> change(String sql, Object... values) {
    return sessions
        .write(session -> HibernateSessions.change(session, sql, values))
        .replaceWithVoid();
  }
}
