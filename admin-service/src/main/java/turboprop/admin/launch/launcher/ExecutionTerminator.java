package turboprop.admin.launch.launcher;

import com.google.protobuf.Timestamp;
import flyteidl.admin.EventErrorAlreadyInTerminalState;
import flyteidl.admin.EventFailureReason;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.context.ApplicationScoped;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.LaunchedExecution;
import turboprop.workflow.Text;

/** Stops executions, wherever they are. Asking twice is the same as asking once. */
@ApplicationScoped
public class ExecutionTerminator {
  private static final int MAX_CAUSE_CHARS = 4000;

  private final AdminOutbox outbox;
  private final LaunchMeters meters;

  ExecutionTerminator(AdminOutbox outbox, LaunchMeters meters) {
    this.outbox = outbox;
    this.meters = meters;
  }

  /** Completes once the execution is ABORTING. ABORTED follows when its work has stopped. */
  Uni<Void> terminate(WorkflowExecutionIdentifier id, String cause, String principal) {
    return Uni.createFrom()
        .item(() -> ExecutionNames.complete(id))
        .onFailure(InvalidRequest.class)
        .invoke(() -> meters.invalidId.increment())
        .chain(
            () ->
                outbox.transact(
                    transaction ->
                        ExecutionTable.lock(transaction.sql(), id)
                            .map(found -> found.orElseThrow(() -> ExecutionIds.missing(id)))
                            .invoke(ExecutionTerminator::refuseIfFinished)
                            .chain(row -> abort(transaction, row, cause, principal))))
        .onFailure()
        .invoke(() -> meters.notTerminated.increment());
  }

  /** The caller holds the row's lock. The first cause and principal are the ones that stay. */
  Uni<Void> abort(Transaction transaction, ExecutionRow row, String cause, String principal) {
    return abort(transaction, row, cause, principal, Optional.empty());
  }

  /** Aborts locked executions on nobody's behalf. */
  public Uni<Void> abortAll(Transaction transaction, List<ExecutionRow> rows, String cause) {
    return Statements.inOrder(rows, row -> abort(transaction, row, cause, ""));
  }

  /** The deadline is a parent's timeout. An execution that ended before it keeps its outcome. */
  Uni<Void> abort(
      Transaction transaction,
      ExecutionRow row,
      String cause,
      String principal,
      Optional<Timestamp> deadline) {
    Instant now = Instant.now();
    if (row.hasEnded()) {
      return Uni.createFrom().voidItem();
    }
    if (row.abortCause().isPresent()) {
      if (row.replyTo().isPresent() && row.launched().isPlaced() && deadline.isEmpty()) {
        // Send the abort again: the first may have had a deadline, and this one must not wait for
        // it.
        row.launched()
            .abortRequest(row.abortCause().get(), deadline, now)
            .forEach(transaction::announce);
      }
      return Uni.createFrom().voidItem();
    }
    String storable = Text.shorten(cause, MAX_CAUSE_CHARS).replace('\0', ' ');
    LaunchedExecution launched =
        row.isWaiting() ? row.launched().withdrawn(storable, now) : row.launched();
    (row.isWaiting()
            ? launched.unconfirmedPrelude()
            : launched.abortRequest(storable, deadline, now))
        .forEach(transaction::announce);
    return ExecutionTable.markAborting(
        transaction.sql(), row.id(), launched, storable, principal, now);
  }

  private static void refuseIfFinished(ExecutionRow row) {
    if (row.hasEnded() && row.phase() != WorkflowExecution.Phase.ABORTED) {
      throw new FailedPrecondition(
          "Cannot terminate execution %s: it has ended as %s"
              .formatted(row.launched().key(), row.phase()),
          EventFailureReason.newBuilder()
              .setAlreadyInTerminalState(
                  EventErrorAlreadyInTerminalState.newBuilder().setCurrentPhase(row.phase().name()))
              .build());
    }
  }
}
