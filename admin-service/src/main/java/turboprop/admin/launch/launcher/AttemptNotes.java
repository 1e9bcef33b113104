package turboprop.admin.launch.launcher;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.HistorySql;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExplainExecutionResponse.Note;
import turboprop.v1.InstanceStatus;
import turboprop.v1.Transition;

/** Collects the notes that say which of a task's pod settings its runner could not apply. */
final class AttemptNotes {
  private static final int MAX_NOTES = 100;

  private AttemptNotes() {}

  /** The gateways are those of the execution's cluster. */
  static Uni<List<Note>> of(Pool pool, long execution, List<InstanceStatus> gateways) {
    return Statements.rows(pool, HistorySql.LATEST_REPORTS, execution)
        .map(rows -> distinct(gateways, rows));
  }

  private static List<Note> distinct(List<InstanceStatus> gateways, List<Row> attempts) {
    Map<String, String> nodeByText = new LinkedHashMap<>();
    gateways.forEach(each -> each.getLimitationsList().forEach(text -> nodeByText.put(text, "")));
    for (Row attempt : attempts) {
      AttemptReport report = Phases.report(Stored.message(attempt, "body", Transition.parser()));
      report.getNotesList().forEach(text -> nodeByText.putIfAbsent(text, attempt.getString(0)));
    }
    return nodeByText.entrySet().stream()
        .limit(MAX_NOTES)
        .map(note -> Note.newBuilder().setText(note.getKey()).setNodeId(note.getValue()).build())
        .toList();
  }
}
