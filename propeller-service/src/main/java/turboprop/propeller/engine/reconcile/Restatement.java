package turboprop.propeller.engine.reconcile;

import com.google.protobuf.ByteString;
import flyteidl.core.NodeExecution;
import flyteidl.core.WorkflowExecution;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunReports;
import turboprop.propeller.engine.run.WorkQueue;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunState;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.SequenceRange;

/**
 * Replaces transitions that admin missed, one run at a time. It reports again the runs that ended
 * in those transitions, and then the open runs with their requests. If a restart interrupts it, the
 * next status check starts another.
 */
final class Restatement implements WorkQueue.Item {
  private final long through;
  private final Queue<ByteString> ended;
  private final Queue<NodeRun> open = new ArrayDeque<>();

  private Restatement(SequenceRange missed, Execution execution) {
    through = missed.getLast();
    // One past the range, since a node's end is numbered right after its last attempt's end.
    ended = new ArrayDeque<>(execution.ended.between(missed.getFirst(), through + 1));
    execution.root().ifPresent(open::add);
  }

  static void begin(SequenceRange missed, EngineContext ctx) {
    ctx.execution().restatingThrough = missed.getLast();
    ctx.schedule(new Restatement(missed, ctx.execution()));
  }

  @Override
  public void advance(EngineContext ctx) {
    Execution execution = ctx.execution();
    if (execution.hasEnded() || execution.restatingThrough != through) {
      return;
    }
    if (ended.isEmpty() && open.isEmpty()) {
      execution.progress.setRestatedThrough(through);
      ExecutionReconciler.answer(List.of(), ctx);
      return;
    }
    ctx.restating(() -> restateNext(ctx));
    ctx.schedule(this);
  }

  private void restateNext(EngineContext ctx) {
    if (ended.isEmpty()) {
      restateOpen(open.remove(), ctx);
      return;
    }
    NodeRun run = revive(ended.remove(), ctx.execution());
    if (run.attempt().hasTask()) {
      RunReports.attempt(run, RunReports.outcome(run, ctx), ctx.endOf(run), ctx);
    }
    RunReports.ended(run, ctx);
  }

  private void restateOpen(NodeRun run, EngineContext ctx) {
    if (run.stage() == RunStage.ENDED || run.attempt().hasClosing()) {
      return;
    }
    open.addAll(run.open);
    if (run.isRoot()) {
      restatePhase(run, ctx);
    } else if (!run.isElement() && run.state.getPhase() != NodeExecution.Phase.UNDEFINED) {
      run.state.setInputsReported(false);
      RunReports.node(run, ctx.now(), ctx);
    }
    if (run.attempt().getGraphOpen()) {
      RunReports.startNode(run, ctx);
    }
    ExecutionReconciler.askAgain(run, ctx);
  }

  /** Only RUNNING is restated: admin knows of its own abort, and the outcome carries any error. */
  private static void restatePhase(NodeRun root, EngineContext ctx) {
    WorkflowExecution.Phase phase = ctx.execution().progress.getPhase();
    if (phase == WorkflowExecution.Phase.RUNNING && !root.isStopping()) {
      RunReports.execution(ExecutionChanged.newBuilder().setPhase(phase), ctx);
    }
  }

  /** Rebuilds just enough of an ended run to report it. */
  private static NodeRun revive(ByteString row, Execution execution) {
    RunState.Builder state = Execution.parseRow(RunState.parser(), row).toBuilder();
    state.getAttemptBuilder().setDoneAt(state.getEndedAt());
    RunState.Builder around =
        RunState.newBuilder()
            .setNodeId(NodeRun.nodeIdIn(state.getParentRow()))
            .setAttemptNumber(state.getParentAttempt());
    return execution.newRun(execution.newRoot(around), PlanStep.NONE, state);
  }
}
