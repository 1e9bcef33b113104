package turboprop.propeller.engine.run;

import com.google.protobuf.Timestamp;
import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import turboprop.state.v1.RunAttempt;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptChanged;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.ErrorCodes;
import turboprop.workflow.ids.Ids;

/** Writes the transitions that clients see, for a run as the execution, a node or an element. */
public final class RunReports {
  public static final AttemptReport QUEUED =
      AttemptReport.newBuilder().setPhase(TaskExecution.Phase.QUEUED).build();

  private RunReports() {}

  public static void execution(ExecutionChanged.Builder change, EngineContext ctx) {
    ctx.execution().progress.setPhase(change.getPhase());
    ctx.report(Transition.newBuilder().setExecutionChanged(change));
  }

  static void failing(RunFailure failure, EngineContext ctx) {
    if (ctx.execution().progress.getPhase() == WorkflowExecution.Phase.RUNNING) {
      var change = ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.FAILING);
      execution(change.setError(failure.getError()), ctx);
    }
  }

  /** Reports a phase that is not the run's last. */
  public static void phase(NodeRun run, NodeExecution.Phase phase, EngineContext ctx) {
    boolean changed = run.state.getPhase() != phase;
    run.state.setPhase(phase);
    if (run.isRoot()) {
      execution(ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.RUNNING), ctx);
    } else if (!run.isElement()) {
      if (changed || run.attempt().hasChild()) {
        node(run, ctx.now(), ctx);
      }
    } else if (phase == NodeExecution.Phase.QUEUED) {
      attempt(run, QUEUED, ctx.now(), ctx);
    } else if (run.work() != RunWork.TASK) {
      attempt(run, held(run).setPhase(TaskExecution.Phase.RUNNING).build(), ctx.now(), ctx);
    }
  }

  /**
   * Reports that a task failed or was stopped. For an element, the report is held until it is known
   * whether another attempt follows.
   */
  public static void lastOfAttempt(NodeRun run, AttemptReport report, EngineContext ctx) {
    AttemptReport.Builder last = report.toBuilder().setEndedAt(ctx.endOf(run));
    if (run.isElement()) {
      if (run.isStopping() && ErrorCodes.isOutcomeUnknown(report.getError())) {
        // The stop's cause will replace this error, so keep the fact that the work may still run.
        last.setStopUnconfirmed(true)
            .setReason("Stop unconfirmed: " + report.getError().getMessage());
      }
      run.attempt().setHeldReport(last.clearResult());
      return;
    }
    if (report.getPhase() == TaskExecution.Phase.ABORTED && report.getReason().isEmpty()) {
      last.setReason(Stopping.cause(run.attempt().getStop()));
    }
    attempt(run, last.build(), ctx.endOf(run), ctx);
  }

  /** Reports that a dynamic task has built its graph. The attempt runs on until that graph ends. */
  public static void builtGraph(NodeRun run, AttemptReport report, EngineContext ctx) {
    run.attempt().setHeldReport(report);
    if (!run.isElement()) {
      AttemptReport.Builder running =
          held(run).setPhase(TaskExecution.Phase.RUNNING).setFutures(report.getFutures());
      attempt(run, running.build(), ctx.endOf(run), ctx);
    }
  }

  /** Reports the end of an attempt whose report was held until the run had its outcome. */
  static void heldAttempt(NodeRun run, EngineContext ctx) {
    if (run.attempt().hasHeldReport() && !run.isElement()) {
      attempt(run, outcome(run, ctx), ctx.endOf(run), ctx);
      run.attempt().clearHeldReport();
    }
  }

  public static void attempt(NodeRun run, AttemptReport report, Timestamp at, EngineContext ctx) {
    if (run.isElement()) {
      ctx.report(Transition.newBuilder().setElementChanged(element(run, report, ctx)), at);
      return;
    }
    RunAttempt.Builder attempt = run.attempt();
    var change =
        AttemptChanged.newBuilder()
            .setId(run.attemptId())
            .setTask(attempt.getTask())
            .setTaskType(attempt.getTaskType())
            .setName(ctx.execution().attemptName(run))
            .setInterruptible(attempt.getInterruptible())
            .setAfterGraph(run.work() == RunWork.DYNAMIC)
            .setReport(withTruePhase(report));
    ctx.report(Transition.newBuilder().setAttemptChanged(change), at);
  }

  static void retrying(NodeRun run, RunFailure failure, EngineContext ctx) {
    if (run.isElement() || run.attempt().hasHeldReport()) {
      AttemptReport.Builder report =
          held(run)
              .setPhase(TaskExecution.Phase.FAILED)
              .setError(failure.getError())
              .setRecoverable(true)
              .setEndedAt(ctx.endOf(run));
      attempt(run, report.build(), ctx.endOf(run), ctx);
    }
  }

  public static void ended(NodeRun run, EngineContext ctx) {
    if (run.isRoot()) {
      execution(outcomeOfExecution(run.state).setInDoubt(run.state.getInDoubt()), ctx);
    } else if (run.isElement()) {
      ElementChanged.Builder last = element(run, outcome(run, ctx), ctx).setSettled(true);
      ctx.report(Transition.newBuilder().setElementChanged(last), ctx.endOf(run));
    } else {
      node(run, ctx.endOf(run), ctx);
    }
  }

  /** How the run ended, in the form of an attempt's report. */
  public static AttemptReport outcome(NodeRun run, EngineContext ctx) {
    AttemptReport.Builder report =
        held(run).setCheckpointUri(run.state.getCheckpointUri()).setEndedAt(ctx.endOf(run));
    if (run.state.hasOutputs()) {
      return report
          .setPhase(TaskExecution.Phase.SUCCEEDED)
          .setOutputs(run.state.getOutputs())
          .build();
    }
    RunFailure failure = run.state.getFailure();
    if (run.state.getPhase() == NodeExecution.Phase.FAILED) {
      report.setPhase(TaskExecution.Phase.FAILED).setError(failure.getError());
    } else {
      report.setPhase(TaskExecution.Phase.ABORTED).setReason(failure.getError().getMessage());
    }
    return report.setRecoverable(failure.getRecoverable()).build();
  }

  /** The gateway's last report, without its result and end time. */
  private static AttemptReport.Builder held(NodeRun run) {
    return run.attempt().getHeldReport().toBuilder().clearResult().clearEndedAt();
  }

  /** Work that was cancelled outside Turboprop fails its node, but the attempt shows as aborted. */
  private static AttemptReport withTruePhase(AttemptReport report) {
    return report.getAbortedElsewhere()
        ? report.toBuilder().setPhase(TaskExecution.Phase.ABORTED).build()
        : report;
  }

  public static void node(NodeRun run, Timestamp at, EngineContext ctx) {
    RunState.Builder state = run.state;
    RunAttempt.Builder attempt = run.attempt();
    NodeChanged.Builder node =
        inside(run.parent(), state.getNodeId(), state.getSpecNodeId())
            .setKind(run.handler().kind(run))
            .setPhase(state.getPhase())
            .setCacheStatus(state.getCacheStatus())
            .setDeckUri(attempt.getDeckUri())
            .setCheckpointUri(state.getCheckpointUri())
            .setIsEager(run.step.callee().getMetadata().getIsEager());
    if (state.hasInputs() && !state.getInputsReported()) {
      node.setInputs(state.getInputs());
      state.setInputsReported(true);
    }
    if (state.hasOutputs()) {
      node.setOutputs(state.getOutputs());
    } else if (state.hasFailure()) {
      node.setError(state.getFailure().getError());
    }
    if (state.hasCatalogKey()) {
      node.setCatalogKey(state.getCatalogKey());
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
    ctx.report(Transition.newBuilder().setNodeChanged(node), at);
  }

  /** Reports the start node of the owner's graph, whose outputs are the graph's inputs. */
  public static void startNode(NodeRun owner, EngineContext ctx) {
    String id = owner.state.getBoundaryIds(owner.state.getBoundaryIdsCount() - 2);
    var node = inside(owner, id, Ids.START_NODE).setKind(NodeChanged.Kind.START);
    node.setPhase(NodeExecution.Phase.SUCCEEDED).setOutputs(GraphRuns.inputsOf(owner));
    ctx.report(Transition.newBuilder().setNodeChanged(node));
  }

  static void endNode(NodeRun owner, Data outputs, EngineContext ctx) {
    String id = owner.state.getBoundaryIds(owner.state.getBoundaryIdsCount() - 1);
    var node = inside(owner, id, Ids.END_NODE).setKind(NodeChanged.Kind.END);
    node.setPhase(NodeExecution.Phase.SUCCEEDED).setInputs(outputs).setOutputs(outputs);
    ctx.report(Transition.newBuilder().setNodeChanged(node), ctx.endOf(owner));
  }

  private static NodeChanged.Builder inside(NodeRun parent, String id, String specId) {
    return NodeChanged.newBuilder()
        .setNodeId(id)
        .setSpecNodeId(specId)
        .setParentNodeId(parent.state.getNodeId())
        .setParentAttempt(parent.state.getAttemptNumber());
  }

  private static ElementChanged.Builder element(
      NodeRun run, AttemptReport report, EngineContext ctx) {
    ElementChanged.Builder element =
        ElementChanged.newBuilder()
            .setId(run.attemptId())
            .setName(ctx.execution().attemptName(run))
            .setReport(withTruePhase(report))
            .setCacheStatus(run.state.getCacheStatus());
    return run.attempt().hasChild() ? element.setChild(run.attempt().getChild()) : element;
  }

  private static ExecutionChanged.Builder outcomeOfExecution(RunState.Builder root) {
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
}
