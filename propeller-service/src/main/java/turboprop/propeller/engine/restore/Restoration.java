package turboprop.propeller.engine.restore;

import com.google.protobuf.ByteString;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Supplier;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.GateSignals;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.runtime.machine.NewerRelease;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionRef;
import turboprop.v1.SignalSet;

/** Rebuilds an execution from its rows, from the workflow down, and queues every open run. */
public final class Restoration {
  private final Supplier<Execution> empty;
  private final EngineStore store;
  private final boolean isToTerminate;
  private final Execution execution;

  /** The rows of runs, by their parent's row. They stay serialized, which takes less memory. */
  private final Map<String, List<ByteString>> inside = new HashMap<>();

  /** An execution that is restored only to be aborted does without graphs that are unavailable. */
  public Restoration(Supplier<Execution> empty, EngineStore store, boolean isToTerminate) {
    this.empty = empty;
    execution = empty.get();
    this.isToTerminate = isToTerminate;
    this.store = store;
  }

  /** An execution whose rows are damaged comes back failing. */
  public Execution of(Supplier<ExecutionRef> ref, Map<String, ByteString> rows) {
    try {
      return read(rows);
    } catch (EngineStore.Unavailable | NewerRelease e) {
      throw e;
    } catch (RuntimeException e) {
      return new PartialRestoration(empty.get(), rows).of(ref.get(), e);
    }
  }

  private Execution read(Map<String, ByteString> rows) {
    ByteString progress = rows.getOrDefault(Execution.PROGRESS_ROW, ByteString.EMPTY);
    execution.progress.mergeFrom(Execution.parseRow(ExecutionProgress.parser(), progress));
    if (execution.progress.getFormat() > Execution.FORMAT) {
      throw new NewerRelease(
          "Cannot read an execution of format %d: this build knows formats up to %d"
              .formatted(execution.progress.getFormat(), Execution.FORMAT));
    }
    rows.forEach(this::sort);
    ByteString root = rows.get(NodeRun.ROOT_ROW);
    if (root != null) {
      Queue<NodeRun> runs = new ArrayDeque<>();
      runs.add(execution.newRoot(Execution.parseRow(RunState.parser(), root).toBuilder()));
      while (!runs.isEmpty()) {
        NodeRun run = runs.remove();
        resume(run);
        runs.addAll(run.open);
      }
    }
    return execution;
  }

  private void sort(String row, ByteString value) {
    if (row.equals(Execution.ACCEPTED_ROW)) {
      execution.accepted = Execution.parseRow(ExecutionAccepted.parser(), value);
    } else if (row.startsWith(GateSignals.ROW_PREFIX)) {
      execution.signals.restore(Execution.parseRow(SignalSet.parser(), value));
    } else if (!row.equals(Execution.PROGRESS_ROW)) {
      RunState state = Execution.parseRow(RunState.parser(), value);
      if (state.getStage() == RunStage.ENDED) {
        execution.ended.add(state.getEndedIn(), value);
      }
      execution.nodeIds.add(state.getNodeId());
      execution.nodeIds.addAll(state.getBoundaryIdsList());
      inside.computeIfAbsent(state.getParentRow(), unused -> new ArrayList<>()).add(value);
    }
  }

  private void resume(NodeRun run) {
    execution.restore(run);
    if (run.stage() == RunStage.AWAITING_SLOT) {
      execution.slots.enqueue(run, execution.queue);
    }
    if (run.isRoot() || run.parent().tracker != null) {
      restoreTracker(run);
    }
    List<RunState> open = new ArrayList<>();
    for (ByteString row : inside.getOrDefault(run.row(), List.of())) {
      RunState inner = Execution.parseRow(RunState.parser(), row);
      if (inner.getParentAttempt() != run.state.getAttemptNumber()) {
        continue;
      }
      if (inner.getInDoubt()) {
        run.state.setInDoubt(true);
      }
      if (inner.hasEndedAt()) {
        run.noteDone(inner.getEndedAt());
      }
      if (run.tracker != null) {
        run.tracker.begun(inner.getPosition());
      }
      if (inner.getStage() != RunStage.ENDED) {
        open.add(inner);
      } else if (run.tracker != null) {
        run.tracker.ended(inner, execution.queue);
      }
    }
    open.sort(Comparator.comparingInt(RunState::getPosition));
    open.forEach(inner -> run.open.add(revive(run, inner.toBuilder())));
  }

  private NodeRun revive(NodeRun parent, RunState.Builder state) {
    PlanStep step =
        parent.tracker == null ? PlanStep.NONE : parent.tracker.stepAt(state.getPosition());
    if (step.work() == RunWork.MAP && state.getWork() != RunWork.MAP) {
      // A map that was begun as a plain task stays one, and the check of its outputs fails it.
      step = step.inner().get(0);
    }
    return execution.newRun(parent, step, state);
  }

  /** If the run's graph is permanently lost, the run stops the work inside it and fails. */
  private void restoreTracker(NodeRun run) {
    try {
      run.handler().restore(run, execution, store);
    } catch (EngineStore.Unavailable e) {
      if (!isToTerminate) {
        throw e;
      }
    } catch (EngineStore.Missing | EngineStore.Corrupt | RunFailures.JobFailure e) {
      if (!run.isStopping()) {
        run.attempt().getStopBuilder().setFailure(RunFailures.of(e));
        execution.unsaved.add(run);
      }
    }
  }
}
