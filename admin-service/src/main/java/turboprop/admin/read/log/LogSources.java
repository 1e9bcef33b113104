package turboprop.admin.read.log;

import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.runtime.machine.ExecutionFolders;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Launch;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;

/** Finds attempts, at nodes and at the elements of maps, in the history. */
record LogSources(Pool pool, String storeRoot) {

  Uni<LogSource> find(WorkflowExecutionIdentifier execution, AttemptId id) {
    String query =
        id.hasElement() ? ExecutionViewSql.ELEMENT_REPORT : ExecutionViewSql.ATTEMPT_REPORT;
    int number = id.hasElement() ? id.getElement() : id.getAttempt();
    return ExecutionIds.get(pool, query, execution, ExecutionIds.nodeKey(id.getNodeId()), number)
        .map(row -> source(execution, id, row));
  }

  private LogSource source(WorkflowExecutionIdentifier execution, AttemptId id, Row row) {
    String name = describe(execution, id);
    if (row.getBoolean("is_map") && !id.hasElement()) {
      throw new FailedPrecondition(
          "Node '%s' is a map, and each of its elements has its own log: name an element"
              .formatted(id.getNodeId()));
    }
    Transition latest =
        Stored.optional(row, "latest", Transition.parser())
            .filter(found -> !id.hasElement() || attemptsSince(id, found.getElementChanged()) >= 0)
            .orElseThrow(() -> new NotFound("There is no " + name));
    ElementChanged element = latest.getElementChanged();
    if (element.hasChild()) {
      throw new FailedPrecondition(
          "There is no log of %s: it runs as the execution %s"
              .formatted(name, Records.key(element.getChild())));
    }
    AttemptReport report =
        id.hasElement() ? element.getReport() : latest.getAttemptChanged().getReport();
    boolean ended =
        row.getBoolean("ended")
            || Phases.isFinal(report.getPhase())
            || report.getPhase() == TaskExecution.Phase.RETRYABLE_FAILED
            || report.hasFutures()
            || (id.hasElement() && attemptsSince(id, element) > 0);
    var ref = ExecutionRef.newBuilder().setId(execution).setUid(row.getString("uid")).build();
    String prefix =
        Stored.message(row, "launch", Launch.parser())
            .getAccepted()
            .getSettings()
            .getMetadataPrefix();
    String folder =
        ExecutionFolders.metadata(storeRoot, prefix, ref) + "/" + ExecutionFolders.attempt(id);
    return new LogSource(name, folder, report, ended);
  }

  private static long attemptsSince(AttemptId id, ElementChanged latest) {
    return latest.getId().getAttempt() - Integer.toUnsignedLong(id.getAttempt());
  }

  private static String describe(WorkflowExecutionIdentifier execution, AttemptId id) {
    String element =
        id.hasElement()
            ? "element %s of ".formatted(Integer.toUnsignedString(id.getElement()))
            : "";
    return "attempt %s of %snode '%s' of execution %s"
        .formatted(
            Integer.toUnsignedString(id.getAttempt()),
            element,
            id.getNodeId(),
            Records.key(execution));
  }
}
