package turboprop.admin.history.recording;

import flyteidl.core.ExecutionError;
import flyteidl.core.WorkflowExecution;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import org.jboss.logging.Logger;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.launch.launcher.ExecutionTerminator;
import turboprop.admin.store.ExecutionTable;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;

/** Ends an execution that could never end without a transition that is being set aside. */
@Singleton
class StrandedExecutions {
  private static final Logger LOG = Logger.getLogger(StrandedExecutions.class);

  private final AdminOutbox outbox;
  private final ExecutionTerminator terminator;
  private final TransitionRecorder recorder;

  StrandedExecutions(
      AdminOutbox outbox, ExecutionTerminator terminator, TransitionRecorder recorder) {
    this.outbox = outbox;
    this.terminator = terminator;
    this.recorder = recorder;
  }

  /** Safe to repeat. Only an outage fails it, so one broken execution holds up no other. */
  Uni<Void> close(Transition lost, String cause) {
    ExecutionRef execution = lost.getExecution().getRef();
    return passOver(lost)
        .chain(() -> end(lost, execution, cause))
        .onFailure(failure -> !BatchRetrier.isOutage(failure))
        .recoverWithUni(
            failure -> {
              ExecutionLog.about(
                  execution,
                  () ->
                      LOG.errorf(
                          failure, "Cannot end execution %s", Records.key(execution.getId())));
              return Uni.createFrom().voidItem();
            });
  }

  /** Otherwise the transition would count as lost, and be resent and set aside for ever. */
  private Uni<Void> passOver(Transition transition) {
    if (Phases.isOutcome(transition)) {
      return Uni.createFrom().voidItem();
    }
    String uid = transition.getExecution().getRef().getUid();
    return outbox.transact(
        transaction ->
            ExecutionTable.skipTransition(transaction.sql(), uid, transition.getSequence()));
  }

  private Uni<Void> end(Transition lost, ExecutionRef execution, String cause) {
    if (Phases.isOutcome(lost)) {
      return outbox.transact(
          transaction -> recorder.end(transaction, execution.getUid(), unrecorded(lost, cause)));
    }
    if (lost.hasSignalRequested()) {
      return abort(execution, "Admin could not record the signal that a gate waits for: " + cause);
    }
    if (lost.hasLaunchPlansRequested()) {
      return abort(execution, "Admin could not look up a dynamic graph's launch plans: " + cause);
    }
    return Uni.createFrom().voidItem();
  }

  private Uni<Void> abort(ExecutionRef execution, String cause) {
    return outbox.transact(transaction -> abortIn(transaction, execution, cause));
  }

  private Uni<Void> abortIn(Transaction transaction, ExecutionRef execution, String cause) {
    return ExecutionTable.lock(transaction.sql(), execution.getId())
        .map(found -> found.filter(row -> row.launched().ref().getUid().equals(execution.getUid())))
        .chain(found -> terminator.abortAll(transaction, found.stream().toList(), cause));
  }

  private static ExecutionChanged unrecorded(Transition outcome, String cause) {
    return ExecutionChanged.newBuilder()
        .setPhase(WorkflowExecution.Phase.FAILED)
        .setInDoubt(outcome.getExecutionChanged().getInDoubt())
        .setError(
            ExecutionError.newBuilder()
                .setKind(ExecutionError.ErrorKind.SYSTEM)
                .setCode("OutcomeNotRecorded")
                .setMessage(
                    "The execution ended as %s, but admin could not record that: %s"
                        .formatted(outcome.getExecutionChanged().getPhase(), cause)))
        .build();
  }
}
