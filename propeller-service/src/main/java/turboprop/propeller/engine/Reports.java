package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import turboprop.state.v1.RunAttempt;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptChanged;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.ErrorCodes;

/** Tells clients of a run in its own terms: as the execution, as a node or as an element. */
final class Reports {
  private Reports() {}

  static void execution(ExecutionChanged.Builder change, Turn turn) {
    turn.execution().progress.setPhase(change.getPhase());
    turn.report(Transition.newBuilder().setExecutionChanged(change));
  }

  static void failing(RunFailure failure, Turn turn) {
    if (turn.execution().progress.getPhase() == WorkflowExecution.Phase.RUNNING) {
      execution(
          ExecutionChanged.newBuilder()
              .setPhase(WorkflowExecution.Phase.FAILING)
              .setError(failure.getError()),
          turn);
    }
  }

  /** The run is in this phase, which is not its last. */
  static void phase(Run run, NodeExecution.Phase phase, Turn turn) {
    boolean news = run.record.getPhase() != phase;
    run.record.setPhase(phase);
    if (run.isRoot()) {
      execution(ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.RUNNING), turn);
    } else if (!run.isElement()) {
      if (news || run.attempt().hasChild()) {
        node(run, turn.now(), turn);
      }
    } else if (phase == NodeExecution.Phase.QUEUED) {
      attempt(
          run,
          AttemptReport.newBuilder().setPhase(TaskExecution.Phase.QUEUED).build(),
          turn.now(),
          turn);
    } else if (run.work() != RunWork.TASK) {
      attempt(run, held(run).setPhase(TaskExecution.Phase.RUNNING).build(), turn.now(), turn);
    }
  }

  /**
   * The task has failed or was stopped. An element says so once it is known whether more attempts
   * follow.
   */
  static void lastOfAttempt(Run run, AttemptReport report, Turn turn) {
    AttemptReport.Builder last = report.toBuilder().setEndedAt(turn.endOf(run));
    if (run.isElement()) {
      if (run.isStopping() && ErrorCodes.isOutcomeUnknown(report.getError())) {
        // The stop's cause takes this error's place, and the doubt must not go with it.
        last.setStopUnconfirmed(true)
            .setReason("Stop unconfirmed: " + report.getError().getMessage());
      }
      run.attempt().setHeldReport(last.clearResult());
      return;
    }
    if (report.getPhase() == TaskExecution.Phase.ABORTED && report.getReason().isEmpty()) {
      last.setReason(Stopping.cause(run.attempt().getStop()));
    }
    attempt(run, last.build(), turn.endOf(run), turn);
  }

  /** The task has left a graph, which is the rest of its attempt. */
  static void leftGraph(Run run, AttemptReport report, Turn turn) {
    run.attempt().setHeldReport(report);
    if (!run.isElement()) {
      AttemptReport.Builder running =
          held(run).setPhase(TaskExecution.Phase.RUNNING).setFutures(report.getFutures());
      attempt(run, running.build(), turn.endOf(run), turn);
    }
  }

  /** The run has its outcome, and with it the attempt whose end clients have yet to hear of. */
  static void heldAttempt(Run run, Turn turn) {
    if (run.attempt().hasHeldReport() && !run.isElement()) {
      attempt(run, outcome(run, turn), turn.endOf(run), turn);
      run.attempt().clearHeldReport();
    }
  }

  static void attempt(Run run, AttemptReport report, Timestamp at, Turn turn) {
    if (run.isElement()) {
      turn.report(Transition.newBuilder().setElementChanged(element(run, report, turn)), at);
      return;
    }
    RunAttempt.Builder attempt = run.attempt();
    turn.report(
        Transition.newBuilder()
            .setAttemptChanged(
                AttemptChanged.newBuilder()
                    .setId(run.attemptId())
                    .setTask(attempt.getTask())
                    .setTaskType(attempt.getTaskType())
                    .setName(Names.attempt(run, turn.execution()))
                    .setInterruptible(attempt.getInterruptible())
                    .setAfterGraph(run.work() == RunWork.DYNAMIC)
                    .setReport(withTruePhase(report))),
        at);
  }

  static void retrying(Run run, RunFailure failure, Turn turn) {
    if (run.isElement() || run.attempt().hasHeldReport()) {
      AttemptReport.Builder report =
          held(run)
              .setPhase(TaskExecution.Phase.FAILED)
              .setError(failure.getError())
              .setRecoverable(true)
              .setEndedAt(turn.endOf(run));
      attempt(run, report.build(), turn.endOf(run), turn);
    }
  }

  static void ended(Run run, Turn turn) {
    if (run.isRoot()) {
      execution(outcomeOfExecution(run.record).setInDoubt(run.record.getInDoubt()), turn);
    } else if (run.isElement()) {
      ElementChanged.Builder last = element(run, outcome(run, turn), turn).setSettled(true);
      turn.report(Transition.newBuilder().setElementChanged(last), turn.endOf(run));
    } else {
      node(run, turn.endOf(run), turn);
    }
  }

  /** How the run ended, in the form of an attempt's report. */
  static AttemptReport outcome(Run run, Turn turn) {
    AttemptReport.Builder report =
        held(run).setCheckpointUri(run.record.getCheckpointUri()).setEndedAt(turn.endOf(run));
    if (run.record.hasOutputs()) {
      return report
          .setPhase(TaskExecution.Phase.SUCCEEDED)
          .setOutputs(run.record.getOutputs())
          .build();
    }
    RunFailure failure = run.record.getFailure();
    if (run.record.getPhase() == NodeExecution.Phase.FAILED) {
      report.setPhase(TaskExecution.Phase.FAILED).setError(failure.getError());
    } else {
      report.setPhase(TaskExecution.Phase.ABORTED).setReason(failure.getError().getMessage());
    }
    return report.setRecoverable(failure.getRecoverable()).build();
  }

  /** What the gateway last said, apart from how and when the attempt ended. */
  private static AttemptReport.Builder held(Run run) {
    return run.attempt().getHeldReport().toBuilder().clearResult().clearEndedAt();
  }

  /** A job that was cancelled where it ran fails its node, but it did not fail. */
  private static AttemptReport withTruePhase(AttemptReport report) {
    return report.getAbortedElsewhere()
        ? report.toBuilder().setPhase(TaskExecution.Phase.ABORTED).build()
        : report;
  }

  static void node(Run run, Timestamp at, Turn turn) {
    RunRecord.Builder record = run.record;
    RunAttempt.Builder attempt = run.attempt();
    NodeChanged.Builder node =
        inside(run.parent(), record.getNodeId(), record.getSpecNodeId())
            .setKind(kindOf(run))
            .setPhase(record.getPhase())
            .setCacheStatus(record.getCacheStatus())
            .setDeckUri(attempt.getDeckUri())
            .setCheckpointUri(record.getCheckpointUri())
            .setIsEager(run.step.callee().getMetadata().getIsEager());
    if (record.hasInputs() && !record.getInputsReported()) {
      node.setInputs(record.getInputs());
      record.setInputsReported(true);
    }
    if (record.hasOutputs()) {
      node.setOutputs(record.getOutputs());
    } else if (record.hasFailure()) {
      node.setError(record.getFailure().getError());
    }
    if (record.hasCatalogKey()) {
      node.setCatalogKey(record.getCatalogKey());
    }
    if (attempt.hasChild()) {
      node.setChild(attempt.getChild());
    }
    if (attempt.hasFutures() && attempt.getGraphOpen()) {
      node.setFutures(attempt.getFutures());
    }
    if (attempt.hasDynamicWorkflow()) {
      node.setDynamicWorkflow(attempt.getDynamicWorkflow());
    }
    turn.report(Transition.newBuilder().setNodeChanged(node), at);
  }

  /** The start or end node of the owner's graph, which passes these values through. */
  static void boundary(
      Run owner, NodeChanged.Kind kind, String id, String specId, Data values, Turn turn) {
    NodeChanged.Builder node =
        inside(owner, id, specId)
            .setKind(kind)
            .setPhase(NodeExecution.Phase.SUCCEEDED)
            .setOutputs(values);
    if (kind == NodeChanged.Kind.END) {
      node.setInputs(values);
    }
    turn.report(
        Transition.newBuilder().setNodeChanged(node),
        kind == NodeChanged.Kind.END ? turn.endOf(owner) : turn.now());
  }

  private static NodeChanged.Builder inside(Run parent, String id, String specId) {
    return NodeChanged.newBuilder()
        .setNodeId(id)
        .setSpecNodeId(specId)
        .setParentNodeId(parent.record.getNodeId())
        .setParentAttempt(parent.record.getAttemptNumber());
  }

  private static ElementChanged.Builder element(Run run, AttemptReport report, Turn turn) {
    ElementChanged.Builder element =
        ElementChanged.newBuilder()
            .setId(run.attemptId())
            .setName(Names.attempt(run, turn.execution()))
            .setReport(withTruePhase(report))
            .setCacheStatus(run.record.getCacheStatus());
    return run.attempt().hasChild() ? element.setChild(run.attempt().getChild()) : element;
  }

  private static ExecutionChanged.Builder outcomeOfExecution(RunRecord.Builder root) {
    ExecutionChanged.Builder change = ExecutionChanged.newBuilder();
    if (root.hasOutputs()) {
      return change.setPhase(WorkflowExecution.Phase.SUCCEEDED).setOutputs(root.getOutputs());
    }
    if (root.getPhase() == NodeExecution.Phase.ABORTED) {
      return change
          .setPhase(WorkflowExecution.Phase.ABORTED)
          .setReason(root.getFailure().getError().getMessage());
    }
    return change.setPhase(WorkflowExecution.Phase.FAILED).setError(root.getFailure().getError());
  }

  private static NodeChanged.Kind kindOf(Run run) {
    return switch (run.work()) {
      case WORKFLOW -> NodeChanged.Kind.SUB_WORKFLOW;
      case TASK, ECHO -> NodeChanged.Kind.TASK;
      // Clients cannot read a dynamic node that has no graph to show.
      case DYNAMIC ->
          run.attempt().getGraphOpen() ? NodeChanged.Kind.DYNAMIC : NodeChanged.Kind.TASK;
      case BRANCH -> NodeChanged.Kind.BRANCH;
      case LAUNCH_PLAN -> NodeChanged.Kind.LAUNCH_PLAN;
      case GATE -> NodeChanged.Kind.GATE;
      case MAP -> NodeChanged.Kind.MAP;
      case RUN_WORK_UNSPECIFIED, UNRECOGNIZED -> NodeChanged.Kind.KIND_UNSPECIFIED;
    };
  }
}
