package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import flyteidl.core.WorkflowExecution;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunWork;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.workflow.Protos;

/**
 * Makes of an execution that cannot be restored just enough to end it: the runs whose rows can be
 * read, without their graphs, in a workflow that is failing.
 */
final class Salvage {
  /**
   * Above any number that can have been given out, so that what follows is not taken as a repeat.
   */
  static final long AFTER_ALL_NUMBERS = 1L << 40;

  private final Map<String, ByteString> rows;
  private final Execution execution = new Execution();

  Salvage(Map<String, ByteString> rows) {
    this.rows = rows;
  }

  Execution of(ExecutionRef ref, RuntimeException cause) {
    execution.progress.mergeFrom(
        read(Execution.PROGRESS_ROW, ExecutionProgress.parser()).orElseGet(this::guessProgress));
    if (execution.hasEnded()) {
      return execution;
    }
    execution.accepted =
        read(Execution.ACCEPTED_ROW, ExecutionAccepted.parser())
            .filter(ExecutionAccepted::hasInfo)
            .orElse(
                ExecutionAccepted.newBuilder()
                    .setInfo(ExecutionInfo.newBuilder().setRef(ref))
                    .build());
    RunRecord.Builder record =
        read(Run.ROOT_ROW, RunRecord.parser())
            .map(RunRecord::toBuilder)
            .orElse(RunRecord.newBuilder().setWork(RunWork.WORKFLOW).setStage(RunStage.WORKING));
    Run root = new Run(null, Step.NONE, record.setInDoubt(true), Optional.empty());
    if (!root.isStopping()) {
      String message =
          "Propeller cannot restore this execution. Work whose own row is damaged may still be running. "
              + cause;
      root.attempt().getStopBuilder().setFailure(Failures.system("StateUnreadable", message));
      execution.unsaved.add(root);
    }
    revive(root, openRunsByParent());
    return execution;
  }

  /** A row that stands alone is a tombstone. */
  private ExecutionProgress guessProgress() {
    return ExecutionProgress.newBuilder()
        .setNextTransition(AFTER_ALL_NUMBERS)
        .setLastCommand(AFTER_ALL_NUMBERS)
        .setPhase(
            rows.size() == 1 ? WorkflowExecution.Phase.FAILED : WorkflowExecution.Phase.RUNNING)
        .build();
  }

  /** The workflow adopts a run whose parent is lost. */
  private Map<String, List<RunRecord>> openRunsByParent() {
    Map<String, RunRecord> open = new TreeMap<>();
    for (String row : rows.keySet()) {
      if (Run.isInnerRow(row)) {
        read(row, RunRecord.parser())
            .filter(run -> run.getStage() != RunStage.ENDED)
            .ifPresent(run -> open.put(row, run));
      }
    }
    Map<String, List<RunRecord>> byParent = new HashMap<>();
    for (RunRecord run : open.values()) {
      String parent = open.containsKey(run.getParentRow()) ? run.getParentRow() : Run.ROOT_ROW;
      byParent.computeIfAbsent(parent, unused -> new ArrayList<>()).add(run);
    }
    return byParent;
  }

  private void revive(Run root, Map<String, List<RunRecord>> byParent) {
    Queue<Run> runs = new ArrayDeque<>(List.of(root));
    while (!runs.isEmpty()) {
      Run run = runs.remove();
      if (execution.runs.containsKey(run.row())) {
        run.parent().open.remove(run);
        continue;
      }
      execution.restore(run);
      for (RunRecord inner : byParent.getOrDefault(run.row(), List.of())) {
        run.open.add(new Run(run, Step.NONE, inner.toBuilder(), Optional.empty()));
      }
      runs.addAll(run.open);
    }
  }

  private <T> Optional<T> read(String row, Parser<T> parser) {
    ByteString value = rows.get(row);
    try {
      return value == null ? Optional.empty() : Optional.of(Protos.parse(parser, value));
    } catch (InvalidProtocolBufferException e) {
      return Optional.empty();
    }
  }
}
