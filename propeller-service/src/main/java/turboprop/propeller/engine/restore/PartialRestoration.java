package turboprop.propeller.engine.restore;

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
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.workflow.Protos;

/**
 * Restores just enough of a damaged execution to end it: a failing workflow, with the runs whose
 * rows can be read, and without their graphs. The given execution must be empty.
 */
record PartialRestoration(Execution execution, Map<String, ByteString> rows) {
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
    RunState.Builder state =
        read(NodeRun.ROOT_ROW, RunState.parser())
            .map(RunState::toBuilder)
            .orElse(RunState.newBuilder().setWork(RunWork.WORKFLOW).setStage(RunStage.WORKING));
    NodeRun root = execution.newRoot(state.setInDoubt(true));
    if (!root.isStopping()) {
      String message =
          "Propeller cannot restore this execution. Work whose own row is damaged may still be running. "
              + cause;
      root.attempt().getStopBuilder().setFailure(RunFailures.system("StateUnreadable", message));
      execution.unsaved.add(root);
    }
    revive(root, openRunsByParent());
    return execution;
  }

  /** Replaces a damaged progress row. If it is the only row, the execution had ended. */
  private ExecutionProgress guessProgress() {
    return ExecutionProgress.newBuilder()
        .setNextTransition(Execution.AFTER_ALL_NUMBERS)
        .setLastCommand(Execution.AFTER_ALL_NUMBERS)
        .setPhase(
            rows.size() == 1 ? WorkflowExecution.Phase.FAILED : WorkflowExecution.Phase.RUNNING)
        .build();
  }

  /** A run whose parent's row is lost becomes a child of the workflow. */
  private Map<String, List<RunState>> openRunsByParent() {
    Map<String, RunState> open = new TreeMap<>();
    for (String row : rows.keySet()) {
      if (NodeRun.isInnerRow(row)) {
        read(row, RunState.parser())
            .filter(run -> run.getStage() != RunStage.ENDED)
            .ifPresent(run -> open.put(row, run));
      }
    }
    Map<String, List<RunState>> byParent = new HashMap<>();
    for (RunState run : open.values()) {
      String parent = open.containsKey(run.getParentRow()) ? run.getParentRow() : NodeRun.ROOT_ROW;
      byParent.computeIfAbsent(parent, unused -> new ArrayList<>()).add(run);
    }
    return byParent;
  }

  private void revive(NodeRun root, Map<String, List<RunState>> byParent) {
    Queue<NodeRun> runs = new ArrayDeque<>(List.of(root));
    while (!runs.isEmpty()) {
      NodeRun run = runs.remove();
      if (execution.runs.containsKey(run.row())) {
        run.parent().open.remove(run);
        continue;
      }
      execution.restore(run);
      for (RunState inner : byParent.getOrDefault(run.row(), List.of())) {
        run.open.add(execution.newRun(run, PlanStep.NONE, inner.toBuilder()));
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
