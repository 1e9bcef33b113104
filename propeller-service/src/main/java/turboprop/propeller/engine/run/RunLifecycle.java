package turboprop.propeller.engine.run;

import com.google.protobuf.Timestamp;
import flyteidl.core.NodeExecution;
import java.time.Duration;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.Data;
import turboprop.workflow.Times;

/**
 * The stages that every run goes through, whatever its kind. Any stage can also lead to ENDED.
 *
 * <pre>
 * HELD -> RESOLVING -> [AWAITING_CACHE | AWAITING_LEASE] -> [AWAITING_SLOT] -> WORKING -> ENDED
 *                                                                  ^---- retry ----'
 * </pre>
 */
public final class RunLifecycle {
  private RunLifecycle() {}

  /** Creates the run at this position inside the parent. If it needs a slot, it waits for one. */
  public static void spawn(NodeRun parent, int position, EngineContext ctx) {
    NodeRun run = create(parent, position, ctx);
    if (NodeSlots.needsOne(run)) {
      ctx.execution().slots.enqueue(run, ctx.execution().queue);
    } else {
      begin(run, ctx);
      ctx.schedule(run);
    }
  }

  /** Records that the node at this position can never run. */
  static void skip(NodeRun parent, int position, EngineContext ctx) {
    NodeRun run = create(parent, position, ctx);
    begin(run, ctx);
    end(run, NodeExecution.Phase.SKIPPED, ctx);
  }

  static void onSlot(NodeRun run, EngineContext ctx) {
    if (run.stage() == RunStage.HELD) {
      begin(run, ctx);
      advance(run, ctx);
    } else {
      startAttempt(run, ctx);
    }
  }

  public static void advance(NodeRun run, EngineContext ctx) {
    if (run.stage() == RunStage.ENDED
        || Stopping.advance(run, ctx)
        || ctx.execution().awaitsJob(run)) {
      return;
    }
    if (run.stage() == RunStage.WORKING) {
      run.handler().advance(run, ctx);
    } else if (run.stage() == RunStage.RESOLVING && !Recovery.reuse(run, ctx)) {
      (run.isElement() ? run.parent() : run).handler().resolveInputs(run, ctx);
    }
  }

  /** Starts an attempt, as soon as the run has the slot that it needs. */
  static void proceed(NodeRun run, EngineContext ctx) {
    if (NodeSlots.needsOne(run) && !run.usage.holdsSlot()) {
      run.state.setStage(RunStage.AWAITING_SLOT);
      ctx.save(run);
      ctx.execution().slots.enqueue(run, ctx.execution().queue);
    } else {
      startAttempt(run, ctx);
    }
  }

  public static void startTimeout(NodeRun run, Timestamp from, EngineContext ctx) {
    ctx.rules()
        .nodes()
        .timeout(run)
        .filter(
            timeout ->
                !run.state.hasActiveDeadline()
                    || Times.isAfter(run.state.getActiveDeadline(), Times.after(from, timeout)))
        .ifPresent(timeout -> RunTimer.DEADLINE.set(run, from, timeout, ctx));
  }

  /** The first attempt fixes the deadline for all. An attempt's own may then come before it. */
  private static void startActiveTimeout(NodeRun run, EngineContext ctx) {
    if (!run.state.hasActiveDeadline()) {
      ctx.rules()
          .nodes()
          .activeTimeout(run)
          .ifPresent(timeout -> run.state.setActiveDeadline(Times.after(ctx.now(), timeout)));
    }
    if (run.state.hasActiveDeadline()) {
      RunTimer.DEADLINE.set(run, run.state.getActiveDeadline(), Duration.ZERO, ctx);
    }
  }

  /** Ends the run as a success. Finished work counts even if the run was being stopped. */
  public static void succeed(NodeRun run, Data outputs, EngineContext ctx) {
    run.state.setOutputs(outputs);
    if (run.state.hasCatalogKey()) {
      run.attempt().getClosingBuilder().setAwaitsCacheWrite(true);
    }
    end(run, NodeExecution.Phase.SUCCEEDED, ctx);
  }

  /** Fails the attempt. Another follows if the failure allows it and the run has a retry left. */
  public static void fail(NodeRun run, RunFailure failure, EngineContext ctx) {
    if (!run.open.isEmpty()) {
      Stopping.fail(run, failure, ctx);
    } else if (!failure.getRecoverable() || run.state.getInDoubt()) {
      giveUp(run, failure.toBuilder().clearRecoverable().build(), ctx);
    } else if (!Retries.spendOne(run, failure, ctx.rules())) {
      giveUp(run, RunFailures.exhausted(failure, run.state.getAttemptNumber() + 1), ctx);
    } else {
      Stopping.abortCause(run)
          .ifPresentOrElse(cause -> aborted(run, cause, ctx), () -> retry(run, failure, ctx));
    }
  }

  public static void aborted(NodeRun run, String cause, EngineContext ctx) {
    run.state.setFailure(RunFailures.user("NodeAborted", cause));
    end(run, NodeExecution.Phase.ABORTED, ctx);
  }

  /** Discards a run that never began, and was never reported to clients. */
  static void drop(NodeRun run, EngineContext ctx) {
    run.state.setStage(RunStage.ENDED);
    run.parent().open.remove(run);
    ctx.schedule(run.parent());
  }

  /** Gives the run its outcome. The run ends once {@link RunFinalizer} has nothing to wait for. */
  public static void end(NodeRun run, NodeExecution.Phase phase, EngineContext ctx) {
    run.state.setPhase(phase);
    run.noteDone(ctx.endOf(run));
    RunReports.heldAttempt(run, ctx);
    EagerCleanup.release(run, ctx);
    if (!RunFinalizer.advance(run, ctx)) {
      finish(run, ctx);
    }
  }

  static void finish(NodeRun run, EngineContext ctx) {
    Execution execution = ctx.execution();
    RunTimer.cancelAll(run, ctx);
    run.handler().ended(run, ctx);
    run.state.setEndedIn(execution.progress.getNextTransition()).setEndedAt(ctx.endOf(run));
    RunReports.ended(run, ctx);

    run.state
        .setStage(RunStage.ENDED)
        .clearInputs()
        .clearActiveDeadline()
        .setAttempt(EndedRuns.summaryOf(run))
        .clearCatalogKey()
        .clearFormerCacheKey();
    run.tracker = null;
    ctx.save(run);
    execution.runs.remove(run.row());
    if (!run.isRoot()) {
      NodeRun parent = run.parent();
      parent.open.remove(run);
      parent.noteDone(run.state.getEndedAt());
      RunState state = run.state.build();
      execution.ended.add(state.getEndedIn(), state.toByteString());
      if (parent.tracker != null) {
        parent.tracker.ended(state, execution.queue);
      }
      ctx.schedule(parent);
    }
  }

  private static NodeRun create(NodeRun parent, int position, EngineContext ctx) {
    PlanStep step = parent.tracker().stepAt(position);
    RunState.Builder state =
        RunState.newBuilder()
            .setWork(step.work())
            .setParentRow(parent.row())
            .setParentAttempt(parent.state.getAttemptNumber())
            .setPosition(position);
    if (parent.work() == RunWork.MAP) {
      state.setNodeId(parent.state.getNodeId()).setElement(position);
    } else {
      state.setSpecNodeId(step.node().getId());
    }
    NodeRun run = ctx.execution().newRun(parent, step, state);
    parent.tracker().begun(position);
    parent.open.add(run);
    return run;
  }

  /** Gives the run its id and its row. */
  private static void begin(NodeRun run, EngineContext ctx) {
    if (!run.isElement()) {
      run.state.setNodeId(ctx.execution().claimNodeId(run.parent(), run.state.getSpecNodeId()));
    }
    run.state.setStage(RunStage.RESOLVING);
    ctx.execution().runs.put(run.row(), run);
    ctx.save(run);
  }

  private static void startAttempt(NodeRun run, EngineContext ctx) {
    run.state.setStage(RunStage.WORKING);
    run.attempt().setBegunAt(ctx.now());
    run.handler().prepare(run, ctx);
    ctx.save(run);
    RunReports.phase(run, NodeExecution.Phase.RUNNING, ctx);
    startActiveTimeout(run, ctx);
    if (run.work() != RunWork.TASK) {
      // A task's timeout starts when the gateway gives it a slot.
      startTimeout(run, ctx.now(), ctx);
    }
    ctx.schedule(run);
    run.handler().start(run, ctx);
  }

  private static void retry(NodeRun run, RunFailure failure, EngineContext ctx) {
    RunTimer.cancelAll(run, ctx);
    RunReports.retrying(run, failure, ctx);
    run.tracker = null;
    run.state
        .clearAttempt()
        .setAttemptNumber(run.state.getAttemptNumber() + 1)
        .setWork(run.step.work());
    proceed(run, ctx);
  }

  private static void giveUp(NodeRun run, RunFailure failure, EngineContext ctx) {
    run.state.setFailure(failure);
    end(run, NodeExecution.Phase.FAILED, ctx);
  }
}
