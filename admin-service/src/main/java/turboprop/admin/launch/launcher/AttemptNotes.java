package turboprop.admin.launch.launcher;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExplainExecutionResponse.Note;
import turboprop.v1.InstanceStatus;
import turboprop.v1.Transition;

/** Where an execution's tasks did not get what their pods would have. */
final class AttemptNotes {
  private static final int MAX_NOTES = 100;

  // A map's elements run one task, so a few of them speak for all.
  private static final String LATEST_REPORTS =
      """
      with noted as (
        (select node_id, last_sequence from admin.task_executions
         where execution_id = $1 and length(reasons) > 0 limit 1000)
        union all
        (select m.node_id, m.last_sequence from admin.task_executions a
         join admin.map_elements m on m.execution_id = a.execution_id and m.node_id = a.node_id
         where a.execution_id = $1 and m.element < 10 limit 1000))
      select n.node_id, t.body from noted n
      join admin.transitions t on t.execution_id = $1 and t.sequence = n.last_sequence
      order by n.last_sequence
      """;

  private AttemptNotes() {}

  /**
   * @param gateways those of the execution's cluster
   */
  static Uni<List<Note>> of(Pool pool, long execution, List<InstanceStatus> gateways) {
    return pool.preparedQuery(LATEST_REPORTS)
        .execute(Tuple.of(execution))
        .map(rows -> distinct(gateways, rows));
  }

  private static List<Note> distinct(List<InstanceStatus> gateways, RowSet<Row> attempts) {
    Map<String, String> nodeByText = new LinkedHashMap<>();
    gateways.forEach(each -> each.getLimitationsList().forEach(text -> nodeByText.put(text, "")));
    for (Row attempt : attempts) {
      Transition latest = Stored.message(attempt, "body", Transition.parser());
      AttemptReport report =
          latest.hasElementChanged()
              ? latest.getElementChanged().getReport()
              : latest.getAttemptChanged().getReport();
      report.getNotesList().forEach(text -> nodeByText.putIfAbsent(text, attempt.getString(0)));
    }
    return nodeByText.entrySet().stream()
        .limit(MAX_NOTES)
        .map(note -> Note.newBuilder().setText(note.getKey()).setNodeId(note.getValue()).build())
        .toList();
  }
}
