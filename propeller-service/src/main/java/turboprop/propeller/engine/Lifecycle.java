package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import flyteidl.core.NodeExecution;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunWork;
import turboprop.v1.Data;

/**
 * The stages that every run goes through, whatever its kind. Any stage can also lead to ENDED.
 *
 * <pre>
 * HELD -> RESOLVING -> [AWAITING_CACHE | AWAITING_LEASE] -> [AWAITING_SLOT] -> WORKING -> ENDED
 *                                                                  ^---- retry ----'
 * </pre>
 */
final class Lifecycle {
  private Lifecycle() {}

  /** Makes the run at this position inside the parent. It begins when it is its turn. */
  static void spawn(Run parent, int position, Turn turn) {
    Run run = create(parent, position, turn);
    if (Slots.needsOne(run)) {
      turn.execution().slots.enqueue(run, turn.execution().agenda);
    } else {
      begin(run, turn);
      turn.schedule(run);
    }
  }

  /** Records that the node at this position can never run. */
  static void skip(Run parent, int position, Turn turn) {
    Run run = create(parent, position, turn);
    begin(run, turn);
    end(run, NodeExecution.Phase.SKIPPED, turn);
  }

  static void onSlot(Run run, Turn turn) {
    if (run.stage() == RunStage.HELD) {
      begin(run, turn);
      advance(run, turn);
    } else {
      startAttempt(run, turn);
    }
  }

  static void advance(Run run, Turn turn) {
    if (run.stage() == RunStage.ENDED || Stopping.advance(run, turn)) {
      return;
    }
    if (turn.execution().awaitsErrand(run)) {
      return;
    }
    if (run.stage() == RunStage.WORKING) {
      Handler.of(run.work()).advance(run, turn);
    } else if (run.stage() == RunStage.RESOLVING && !Recovery.reuse(run, turn)) {
      Inputs.resolve(run, turn);
    }
  }

  /** Starts an attempt, as soon as the run has the slot that it needs. */
  static void proceed(Run run, Turn turn) {
    if (Slots.needsOne(run) && !run.usage.holdsSlot()) {
      run.record.setStage(RunStage.AWAITING_SLOT);
      turn.save(run);
      turn.execution().slots.enqueue(run, turn.execution().agenda);
    } else {
      startAttempt(run, turn);
    }
  }

  static void startTimeout(Run run, Timestamp from, Turn turn) {
    run.step
        .timeout()
        .ifPresent(timeout -> Alarm.DEADLINE.set(run, Turn.after(from, timeout), turn));
  }

  /** Work that got done counts, even if it was being stopped. */
  static void succeed(Run run, Data outputs, Turn turn) {
    run.record.setOutputs(outputs);
    if (run.record.hasCatalogKey()) {
      run.attempt().getClosingBuilder().setAwaitsCacheWrite(true);
    }
    end(run, NodeExecution.Phase.SUCCEEDED, turn);
  }

  /** Fails the attempt. Another follows if the failure allows it and the run has a retry left. */
  static void fail(Run run, RunFailure failure, Turn turn) {
    if (!run.open.isEmpty()) {
      Stopping.fail(run, failure, turn);
    } else if (!failure.getRecoverable() || run.record.getInDoubt()) {
      giveUp(run, failure.toBuilder().clearRecoverable().build(), turn);
    } else if (!Retries.spendOne(run, failure, turn.rules())) {
      giveUp(run, Failures.exhausted(failure, run.record.getAttemptNumber() + 1), turn);
    } else {
      Stopping.abortCause(run)
          .ifPresentOrElse(cause -> aborted(run, cause, turn), () -> retry(run, failure, turn));
    }
  }

  static void aborted(Run run, String cause, Turn turn) {
    run.record.setFailure(Failures.user("NodeAborted", cause));
    end(run, NodeExecution.Phase.ABORTED, turn);
  }

  /** Forgets a run that never began, and of which clients have not heard. */
  static void drop(Run run, Turn turn) {
    run.record.setStage(RunStage.ENDED);
    run.parent().open.remove(run);
    turn.schedule(run.parent());
  }

  /**
   * Gives the run its outcome. It has ended once nothing is left for {@link Closing} to wait for.
   */
  static void end(Run run, NodeExecution.Phase phase, Turn turn) {
    run.record.setPhase(phase);
    run.noteDone(turn.endOf(run));
    Reports.heldAttempt(run, turn);
    EagerChildren.release(run, turn);
    if (!Closing.advance(run, turn)) {
      finish(run, turn);
    }
  }

  static void finish(Run run, Turn turn) {
    Execution execution = turn.execution();
    Alarm.cancelAll(run, turn);
    Handler.of(run.work()).ended(run, turn);
    run.record.setEndedIn(execution.progress.getNextTransition()).setEndedAt(turn.endOf(run));
    Reports.ended(run, turn);

    run.record
        .setStage(RunStage.ENDED)
        .clearInputs()
        .setAttempt(EndedRuns.remainsOf(run))
        .clearCatalogKey()
        .clearFormerCacheKey();
    run.ledger = null;
    turn.save(run);
    execution.runs.remove(run.row());
    if (!run.isRoot()) {
      Run parent = run.parent();
      parent.open.remove(run);
      parent.noteDone(run.record.getEndedAt());
      RunRecord record = run.record.build();
      execution.ended.add(record.getEndedIn(), record.toByteString());
      if (parent.ledger != null) {
        parent.ledger.ended(record, execution.agenda);
      }
      turn.schedule(parent);
    }
  }

  private static Run create(Run parent, int position, Turn turn) {
    Step step = parent.ledger().stepAt(position);
    RunRecord.Builder record =
        RunRecord.newBuilder()
            .setWork(step.work())
            .setParentRow(parent.row())
            .setParentAttempt(parent.record.getAttemptNumber())
            .setPosition(position);
    if (parent.work() == RunWork.MAP) {
      record.setNodeId(parent.record.getNodeId()).setElement(position);
    } else {
      record.setSpecNodeId(step.node().getId());
    }
    Run run = new Run(parent, step, record, turn.execution().recovery.priorOf(parent, record));
    parent.ledger().begun(position);
    parent.open.add(run);
    return run;
  }

  /** Gives the run its id and its row. */
  private static void begin(Run run, Turn turn) {
    if (!run.isElement()) {
      run.record.setNodeId(Names.claim(run.parent(), run.record.getSpecNodeId(), turn.execution()));
    }
    run.record.setStage(RunStage.RESOLVING);
    turn.execution().runs.put(run.row(), run);
    turn.save(run);
  }

  private static void startAttempt(Run run, Turn turn) {
    run.record.setStage(RunStage.WORKING);
    run.attempt().setBegunAt(turn.now());
    Handler.of(run.work()).prepare(run, turn);
    turn.save(run);
    Reports.phase(run, NodeExecution.Phase.RUNNING, turn);
    if (run.work() != RunWork.TASK) {
      // A task's time starts when the gateway gives it a slot.
      startTimeout(run, turn.now(), turn);
    }
    turn.schedule(run);
    Handler.of(run.work()).start(run, turn);
  }

  private static void retry(Run run, RunFailure failure, Turn turn) {
    Alarm.cancelAll(run, turn);
    Reports.retrying(run, failure, turn);
    run.ledger = null;
    run.record
        .clearAttempt()
        .setAttemptNumber(run.record.getAttemptNumber() + 1)
        .setWork(run.step.work());
    proceed(run, turn);
  }

  private static void giveUp(Run run, RunFailure failure, Turn turn) {
    run.record.setFailure(failure);
    end(run, NodeExecution.Phase.FAILED, turn);
  }
}
