package turboprop.admin.launch.admission;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.launch.admission.AdmissionRound.WaitingExecution;
import turboprop.admin.store.ExecutionQueueSql;
import turboprop.state.v1.Demand;

/** Reads the waiting and the running executions for an admission round. */
final class QueueReader {

  private QueueReader() {}

  static Uni<List<WaitingExecution>> fronts(SqlClient sql) {
    return Statements.list(sql, ExecutionQueueSql.FRONTS, QueueReader::waiter);
  }

  static Uni<Map<AdmissionCapacity.RunningGroup, Long>> occupants(SqlClient sql) {
    return Statements.rows(sql, ExecutionQueueSql.OCCUPANTS)
        .map(rows -> countBy(rows, QueueReader::occupant));
  }

  /** How many in each lane have an earlier deadline than this execution. */
  static Uni<Map<Demand, Long>> ahead(SqlClient sql, long id) {
    return Statements.rows(sql, ExecutionQueueSql.AHEAD, id)
        .map(rows -> countBy(rows, QueueReader::demand));
  }

  private static <K> Map<K, Long> countBy(List<Row> rows, Function<Row, K> key) {
    return rows.stream().collect(Collectors.toMap(key, row -> row.getLong("count"), Long::sum));
  }

  private static WaitingExecution waiter(Row row) {
    return new WaitingExecution(
        row.getLong("id"),
        row.getString("key"),
        row.getOffsetDateTime("deadline").toInstant(),
        demand(row),
        plan(row),
        row.getLong("rank") == ExecutionQueueSql.LANE_DEPTH);
  }

  private static AdmissionCapacity.RunningGroup occupant(Row row) {
    return new AdmissionCapacity.RunningGroup(
        row.getString("cluster"),
        row.getString("project"),
        row.getString("domain"),
        plan(row),
        row.getBoolean("takes_place"),
        row.getLong("eager_parent"));
  }

  static Demand demand(Row row) {
    return Stored.message(row, "lane", Demand.parser());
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
