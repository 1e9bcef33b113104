package turboprop.admin.history.recording;

import flyteidl.event.ExternalResourceInfo;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import org.jboss.logging.Logger;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.HistorySql;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;
import turboprop.workflow.ErrorCodes;

/** Tells operators of each attempt that has ended while its work may go on. */
final class InDoubtReporter {
  private static final Logger LOG = Logger.getLogger(InDoubtReporter.class);

  private static final String STOP_UNCONFIRMED = "stop unconfirmed";

  private final Counter count;

  InDoubtReporter(MeterRegistry metrics) {
    count = metrics.counter("turboprop.admin.attempts.in.doubt");
  }

  void note(Transition recorded) {
    AttemptReport report = Phases.report(recorded);
    boolean unknown = ErrorCodes.isOutcomeUnknown(report.getError());
    // An older propeller passes on a presumed stop without calling it unconfirmed.
    boolean unconfirmed = report.getStopUnconfirmed() || report.getPresumedStopped();
    // A dynamic node's last report repeats the error of an attempt in its graph.
    if ((unconfirmed || unknown) && !recorded.getAttemptChanged().getAfterGraph()) {
      warn(
          recorded.getExecution().getRef(),
          recorded.hasElementChanged()
              ? recorded.getElementChanged().getId()
              : recorded.getAttemptChanged().getId(),
          unknown ? ErrorCodes.original(report.getError()) : STOP_UNCONFIRMED);
    }
  }

  /** Call it before admin ends an execution without its cluster, leaving attempts in doubt. */
  Uni<Void> noteOpen(Transaction transaction, ExecutionRef execution) {
    return Statements.list(
            transaction.sql(),
            HistorySql.OPEN_ATTEMPTS,
            InDoubtReporter::attempt,
            execution.getUid())
        .invoke(
            open ->
                transaction.afterCommit(
                    () -> open.forEach(attempt -> warn(execution, attempt, STOP_UNCONFIRMED))))
        .replaceWithVoid();
  }

  private static AttemptId attempt(Row row) {
    AttemptId.Builder id =
        AttemptId.newBuilder()
            .setNodeId(row.getString("node_id"))
            .setAttempt(row.getInteger("attempt"));
    Stored.optional(row, "summary", ExternalResourceInfo.parser())
        .ifPresent(
            element -> id.setElement(element.getIndex()).setAttempt(element.getRetryAttempt()));
    return id.build();
  }

  private void warn(ExecutionRef execution, AttemptId attempt, String why) {
    count.increment();
    ExecutionLog.about(
        execution,
        () ->
            LOG.warnf(
                "Attempt %s of %s has ended, but its work may still be running: %s",
                Records.name(attempt), Records.key(execution.getId()), why));
  }
}
