package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import flyteidl.core.NodeExecution;
import flyteidl.core.WorkflowExecution;
import java.util.ArrayDeque;
import java.util.Queue;
import turboprop.state.v1.RunStage;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.SequenceRange;
import turboprop.v1.StatusChecked;
import turboprop.v1.Transition;

/**
 * Makes up for transitions that admin missed, one run at a time: it reports again the runs that
 * ended in them, and then the open runs with their requests. If a restart cuts it short, the next
 * check begins another.
 */
final class Restatement implements Agenda.Item {
  private final long through;
  private final Queue<ByteString> ended;
  private final Queue<Run> open = new ArrayDeque<>();

  private Restatement(SequenceRange missed, Execution execution) {
    through = missed.getLast();
    // The end of a node comes right after that of its last attempt.
    ended = new ArrayDeque<>(execution.ended.between(missed.getFirst(), through + 1));
    execution.root().ifPresent(open::add);
  }

  static void begin(SequenceRange missed, Turn turn) {
    turn.execution().restatingThrough = missed.getLast();
    turn.schedule(new Restatement(missed, turn.execution()));
  }

  @Override
  public void advance(Turn turn) {
    Execution execution = turn.execution();
    if (execution.hasEnded() || execution.restatingThrough != through) {
      return;
    }
    if (ended.isEmpty() && open.isEmpty()) {
      execution.progress.setRestatedThrough(through);
      turn.report(
          Transition.newBuilder()
              .setStatusChecked(StatusChecked.newBuilder().setRestatedThrough(through)));
      return;
    }
    turn.restating(() -> restateNext(turn));
    turn.schedule(this);
  }

  private void restateNext(Turn turn) {
    if (ended.isEmpty()) {
      restateOpen(open.remove(), turn);
      return;
    }
    Run run = EndedRuns.revive(ended.remove());
    if (run.attempt().hasTask()) {
      Reports.attempt(run, Reports.outcome(run, turn), turn.endOf(run), turn);
    }
    Reports.ended(run, turn);
  }

  private void restateOpen(Run run, Turn turn) {
    if (run.stage() == RunStage.ENDED || run.attempt().hasClosing()) {
      return;
    }
    open.addAll(run.open);
    if (run.isRoot()) {
      restatePhase(run, turn);
    } else if (!run.isElement() && run.record.getPhase() != NodeExecution.Phase.UNDEFINED) {
      run.record.setInputsReported(false);
      Reports.node(run, turn.now(), turn);
    }
    if (run.attempt().getGraphOpen()) {
      Graphs.reportStart(run, turn);
    }
    Reconciliation.askAgain(run, turn);
  }

  /** Admin asked for any abort itself, and the outcome will carry any error. */
  private static void restatePhase(Run root, Turn turn) {
    WorkflowExecution.Phase phase = turn.execution().progress.getPhase();
    if (phase == WorkflowExecution.Phase.RUNNING && !root.isStopping()) {
      Reports.execution(ExecutionChanged.newBuilder().setPhase(phase), turn);
    }
  }
}
