package turboprop.admin.launch.admission;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import turboprop.admin.base.api.MessageParser;
import turboprop.state.v1.Demand;

/**
 * Admission's queries. Places are counted from the rows, so there is no counter that could drift.
 */
final class QueueTable {
  private static final int LANE_DEPTH = 32;
  static final int MAX_UNANNOUNCED = 200;

  /** A replica that freezes while it holds the lock is thrown out. */
  private static final String LOCK =
      """
      select set_config('idle_in_transaction_session_timeout', '10s', true),
             pg_advisory_xact_lock(hashtextextended('admin.admission', 0))::text
      """;

  private static final String ANY =
      "select 1 from admin.executions where lane is not null order by lane limit 1";

  /**
   * Skips from lane to lane in the index, so the cost does not depend on how long the lanes are.
   */
  private static final String FRONTS =
      """
      with recursive lanes (lane) as (
        (select lane from admin.executions where lane is not null order by lane limit 1)
        union all
        select (select lane from admin.executions where lane > lanes.lane order by lane limit 1)
        from lanes where lane is not null)
      select front.*, row_number() over (partition by front.lane order by deadline, id) as rank
      from lanes cross join lateral (
        select id, project || '/' || domain || '/' || name as key, deadline, lane,
               launch_entity, launch_project, launch_domain, launch_name
        from admin.executions where lane = lanes.lane order by deadline, id limit %d) as front
      """
          .formatted(LANE_DEPTH);

  private static final String UNANNOUNCED =
      "select id from admin.executions where lane is not null and own_sequence = 0 order by id limit "
          + MAX_UNANNOUNCED;

  private static final String OCCUPANTS =
      """
      select cluster, project, domain, takes_place,
             launch_entity, launch_project, launch_domain, launch_name,
             case when takes_place or reply_to is not null then 0 else coalesce(parent_id, 0) end
               as eager_parent,
             count(*)
      from admin.executions where not ended and cluster <> ''
      group by 1, 2, 3, 4, 5, 6, 7, 8, 9
      """;

  private static final String AHEAD =
      """
      select lane, count(*) from admin.executions
      where lane is not null and (deadline, id) < (select deadline, id from admin.executions where id = $1)
      group by lane
      """;

  private QueueTable() {}

  /** Only one transaction at a time, among all replicas, gets past this. */
  static Uni<Void> lock(SqlClient sql) {
    return sql.preparedQuery(LOCK).execute().replaceWithVoid();
  }

  static Uni<Boolean> anyoneWaits(SqlClient sql) {
    return sql.preparedQuery(ANY).execute().map(rows -> rows.size() > 0);
  }

  static Uni<List<WaitingExecution>> fronts(SqlClient sql) {
    return sql.preparedQuery(FRONTS)
        .execute()
        .map(rows -> rows.stream().map(QueueTable::waiter).toList());
  }

  /** Waiters whose QUEUED transition is yet to be made. */
  static Uni<List<Long>> unannounced(SqlClient sql) {
    return sql.preparedQuery(UNANNOUNCED)
        .execute()
        .map(rows -> rows.stream().map(row -> row.getLong(0)).toList());
  }

  static Uni<Map<AdmissionCapacity.Occupant, Long>> occupants(SqlClient sql) {
    return sql.preparedQuery(OCCUPANTS)
        .execute()
        .map(
            rows ->
                rows.stream()
                    .collect(
                        Collectors.toMap(
                            QueueTable::occupant, row -> row.getLong("count"), Long::sum)));
  }

  /** How many in each lane have an earlier deadline than this execution. */
  static Uni<Map<Demand, Long>> ahead(SqlClient sql, long id) {
    return sql.preparedQuery(AHEAD)
        .execute(Tuple.of(id))
        .map(
            rows ->
                rows.stream()
                    .collect(
                        Collectors.toMap(
                            QueueTable::demand, row -> row.getLong("count"), Long::sum)));
  }

  private static WaitingExecution waiter(Row row) {
    return new WaitingExecution(
        row.getLong("id"),
        row.getString("key"),
        row.getOffsetDateTime("deadline").toInstant(),
        demand(row),
        plan(row),
        row.getLong("rank") == LANE_DEPTH);
  }

  private static AdmissionCapacity.Occupant occupant(Row row) {
    return new AdmissionCapacity.Occupant(
        row.getString("cluster"),
        row.getString("project"),
        row.getString("domain"),
        plan(row),
        row.getBoolean("takes_place"),
        row.getLong("eager_parent"));
  }

  static Demand demand(Row row) {
    return MessageParser.parseStored(Demand.getDefaultInstance(), row.getBuffer("lane").getBytes());
  }

  private static Optional<PlanName> plan(Row row) {
    if (!row.getString("launch_entity").equals("launch_plan")) {
      return Optional.empty();
    }
    return Optional.of(
        new PlanName(
            row.getString("launch_project"),
            row.getString("launch_domain"),
            row.getString("launch_name")));
  }
}
