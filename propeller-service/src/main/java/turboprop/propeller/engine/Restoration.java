package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import turboprop.propeller.engine.plan.MapSpec;
import turboprop.propeller.engine.plan.Plan;
import turboprop.propeller.engine.plan.Step;
import turboprop.runtime.machine.NewerRelease;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunWork;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.SignalSet;
import turboprop.workflow.Protos;

/** Rebuilds an execution from its rows, from the workflow down, and puts it all on the agenda. */
final class Restoration {
  private final Rules rules;
  private final Store store;
  private final boolean isToTerminate;
  private final Execution execution = new Execution();

  /** The rows of runs, by the row of the run around them. Bytes take less room than records. */
  private final Map<String, List<ByteString>> inside = new HashMap<>();

  /**
   * @param isToTerminate the execution is about to be aborted, and does without a graph that is
   *     unavailable
   */
  Restoration(Rules rules, Store store, boolean isToTerminate) {
    this.isToTerminate = isToTerminate;
    this.rules = rules;
    this.store = store;
  }

  Execution of(Map<String, ByteString> rows) {
    ByteString progress = rows.getOrDefault(Execution.PROGRESS_ROW, ByteString.EMPTY);
    execution.progress.mergeFrom(parse(ExecutionProgress.parser(), progress));
    if (execution.progress.getFormat() > Execution.FORMAT) {
      throw new NewerRelease(
          "Cannot read an execution of format %d: this build knows formats up to %d"
              .formatted(execution.progress.getFormat(), Execution.FORMAT));
    }
    rows.forEach(this::sort);
    ByteString root = rows.get(Run.ROOT_ROW);
    if (root != null) {
      RunRecord.Builder record = parse(RunRecord.parser(), root).toBuilder();
      Queue<Run> runs = new ArrayDeque<>();
      runs.add(new Run(null, Step.NONE, record, Optional.empty()));
      while (!runs.isEmpty()) {
        Run run = runs.remove();
        resume(run);
        runs.addAll(run.open);
      }
    }
    return execution;
  }

  private void sort(String row, ByteString value) {
    if (row.equals(Execution.ACCEPTED_ROW)) {
      execution.accepted = parse(ExecutionAccepted.parser(), value);
    } else if (row.startsWith(Signals.ROW_PREFIX)) {
      execution.signals.restore(parse(SignalSet.parser(), value));
    } else if (!row.equals(Execution.PROGRESS_ROW)) {
      RunRecord record = parse(RunRecord.parser(), value);
      if (record.getStage() == RunStage.ENDED) {
        execution.ended.add(record.getEndedIn(), value);
      }
      execution.nodeIds.add(record.getNodeId());
      execution.nodeIds.addAll(record.getBoundaryIdsList());
      inside.computeIfAbsent(record.getParentRow(), unused -> new ArrayList<>()).add(value);
    }
  }

  private void resume(Run run) {
    execution.restore(run);
    if (run.stage() == RunStage.AWAITING_SLOT) {
      execution.slots.enqueue(run, execution.agenda);
    }
    if (run.isRoot() || run.parent().ledger != null) {
      reopenOrDoom(run);
    }
    List<RunRecord> open = new ArrayList<>();
    for (ByteString row : inside.getOrDefault(run.row(), List.of())) {
      RunRecord inner = parse(RunRecord.parser(), row);
      if (inner.getParentAttempt() != run.record.getAttemptNumber()) {
        continue;
      }
      if (inner.getInDoubt()) {
        run.record.setInDoubt(true);
      }
      if (inner.hasEndedAt()) {
        run.noteDone(inner.getEndedAt());
      }
      if (run.ledger != null) {
        run.ledger.begun(inner.getPosition());
      }
      if (inner.getStage() != RunStage.ENDED) {
        open.add(inner);
      } else if (run.ledger != null) {
        run.ledger.ended(inner, execution.agenda);
      }
    }
    open.sort(Comparator.comparingInt(RunRecord::getPosition));
    open.forEach(inner -> run.open.add(revive(run, inner.toBuilder())));
  }

  private Run revive(Run parent, RunRecord.Builder record) {
    Step step = parent.ledger == null ? Step.NONE : parent.ledger.stepAt(record.getPosition());
    if (step.work() == RunWork.MAP && record.getWork() != RunWork.MAP) {
      // A map that was begun as a plain task stays one, and the check of its outputs fails it.
      step = step.inner().get(0);
    }
    return new Run(parent, step, record, execution.recovery.priorOf(parent, record));
  }

  /** A run whose graph is gone for good can still stop the work inside it, and fail. */
  private void reopenOrDoom(Run run) {
    try {
      reopen(run);
    } catch (Store.Unavailable e) {
      if (!isToTerminate) {
        throw e;
      }
    } catch (Store.Missing | Store.Corrupt | Failures.Refusal e) {
      if (!run.isStopping()) {
        run.attempt().getStopBuilder().setFailure(Failures.of(e));
        execution.unsaved.add(run);
      }
    }
  }

  private void reopen(Run run) {
    if (run.attempt().hasMapSize()) {
      run.ledger = new Fanout(MapSpec.of(run.step), run.attempt().getMapSize());
    } else if (run.attempt().hasChosenArm()) {
      run.ledger = new BranchHandler.Choice(run.step);
    } else if (run.attempt().getGraphOpen()) {
      reopenGraph(run);
    }
  }

  private void reopenGraph(Run run) {
    if (run.isRoot()) {
      execution.recovery = Recovery.load(execution.accepted, store);
      run.prior = execution.recovery.root();
      Plan plan = store.plan(execution.accepted.getWorkflow());
      Graphs.attach(run, plan, plan.primary(), execution);
    } else if (run.work() == RunWork.DYNAMIC) {
      Plan plan = DynamicBuild.of(run, execution, rules).reload(store);
      Graphs.attach(run, plan, plan.primary(), execution);
    } else {
      Plan plan = run.scope().plan;
      Graphs.attach(run, plan, plan.subWorkflow(run.step.callee().getId()), execution);
    }
  }

  static <T> T parse(Parser<T> parser, ByteString row) {
    try {
      return Protos.parse(parser, row);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot decode a stored row: " + e.getMessage(), e);
    }
  }
}
