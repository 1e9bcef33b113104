package turboprop.propeller.engine.handler;

import com.google.protobuf.Timestamp;
import flyteidl.core.TaskExecution;
import flyteidl.core.TaskTemplate;
import flyteidl.core.VariableMap;
import java.time.Duration;
import java.util.Optional;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EagerCleanup;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.GraphTracker;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.Retries;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunLifecycle;
import turboprop.propeller.engine.run.RunReports;
import turboprop.propeller.engine.run.Stopping;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.RunAttempt;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunWork;
import turboprop.v1.AbortAttempt;
import turboprop.v1.AttemptReport;
import turboprop.v1.BudgetOverrun;
import turboprop.v1.Data;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.NodeChanged;
import turboprop.v1.TaskCommand;
import turboprop.v1.TaskStatus;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.ValueChecks;

/** Has the gateway run a task, on whichever runner it chooses. */
public final class TaskHandler extends NodeHandler {

  TaskHandler() {
    super(NodeChanged.Kind.TASK, SlotUse.DIRECT);
  }

  /** A recovered dynamic task goes straight to the graph that it built before. */
  @Override
  public void prepare(NodeRun run, EngineContext ctx) {
    if (run.state.getAttemptNumber() == 0) {
      run.prior
          .filter(NodeChanged::hasFutures)
          .ifPresent(prior -> DynamicHandler.takeOver(run, prior.getFutures(), ctx));
    }
  }

  @Override
  public void start(NodeRun run, EngineContext ctx) {
    TaskTemplate task = run.step.callee();
    run.attempt()
        .setOutstanding(true)
        .setTask(task.getId())
        .setTaskType(task.getType())
        .setInterruptible(
            interruptible(run, ctx) && !Retries.isPastInterruptible(run, ctx.rules()));
    ctx.command(run, TaskCommand.newBuilder().setLaunch(launch(run, ctx)));
    run.attempt().setLaunchedIn(ctx.execution().progress.getLastCommand());
    RunReports.attempt(run, RunReports.QUEUED, ctx.now(), ctx);
    if (task.getMetadata().getIsEager()) {
      EagerCleanup.keepFor(run, ctx);
    }
  }

  /** The attempt has succeeded only once its outputs have been checked. */
  @Override
  public void advance(NodeRun run, EngineContext ctx) {
    if (run.attempt().getAwaitsCheck()) {
      Data outputs = run.attempt().getHeldReport().getOutputs();
      VariableMap declared = OutputCheck.declaredBy(run);
      long limit = ctx.rules().maxTaskOutputBytes();
      ctx.succeedWith(run, store -> OutputCheck.passed(within(limit, outputs), declared, store));
    }
  }

  private static Data within(long limit, Data outputs) {
    if (outputs.getBlob().getSize() > limit) {
      throw RunFailures.userError(
          "OutputSizeExceeded",
          "The task's outputs take %d bytes, and storage.limits.maxDownloadMBs allows %d"
              .formatted(outputs.getBlob().getSize(), limit));
    }
    return outputs;
  }

  /** Checks inline values only, so that a cache hit never has to read a blob. */
  @Override
  public boolean rejectsCached(NodeRun run, Data outputs) {
    return !run.step.equals(PlanStep.NONE)
        && outputs.hasInline()
        && !ValueChecks.checkOutputs(outputs.getInline(), OutputCheck.declaredBy(run)).isEmpty();
  }

  @Override
  public boolean isLaunching(NodeRun run) {
    return !run.attempt().getStarted();
  }

  @Override
  public void interrupt(NodeRun run, String cause, EngineContext ctx) {
    ctx.command(run, TaskCommand.newBuilder().setAbort(AbortAttempt.newBuilder().setCause(cause)));
  }

  public static void onStatus(TaskStatus status, EngineContext ctx) {
    boolean isFinal = isFinal(status.getReport());
    ctx.execution()
        .at(status.getAttempt())
        .filter(run -> run.work() == RunWork.TASK && run.attempt().getOutstanding())
        .filter(run -> isFinal || status.getVersion() >= run.attempt().getNextStatus())
        .ifPresent(run -> apply(run, status, ctx));
  }

  /** Handling this status threw an exception, so only whether the attempt has ended is used. */
  public static void onUnusableStatus(TaskStatus status, EngineContext ctx) {
    if (isFinal(status.getReport())) {
      AttemptReport.Builder report =
          AttemptReport.newBuilder()
              .setPhase(TaskExecution.Phase.FAILED)
              .setStopUnconfirmed(status.getReport().getStopUnconfirmed())
              .setPresumedStopped(status.getReport().getPresumedStopped())
              .setError(RunFailures.internal("the task's result could not be handled").getError());
      onStatus(status.toBuilder().setReport(report).build(), ctx);
    }
  }

  private static void apply(NodeRun run, TaskStatus status, EngineContext ctx) {
    AttemptReport report = reportOf(status);
    RunAttempt.Builder attempt = run.attempt();
    boolean newDeck = !report.getDeckUri().equals(attempt.getDeckUri());
    attempt.setNextStatus(status.getVersion() + 1).setDeckUri(report.getDeckUri());
    if (!report.getCheckpointUri().isEmpty()) {
      run.state.setCheckpointUri(report.getCheckpointUri());
    }
    if (report.hasStartedAt() && !attempt.getStarted()) {
      attempt.setStarted(true);
      checkBudget(run, report.getStartedAt(), ctx);
      if (!isFinal(report) || report.hasFutures()) {
        RunLifecycle.startTimeout(run, report.getStartedAt(), ctx);
      }
    }
    if (isFinal(report)) {
      attempt.setOutstanding(false);
      if (report.getStopUnconfirmed() && !report.getPresumedStopped()) {
        Stopping.unconfirmed(run, ctx);
      }
      run.noteDone(
          ctx.during(run, report.hasEndedAt() ? report.getEndedAt() : status.getOccurredAt()));
      conclude(run, report, ctx);
      return;
    }
    RunReports.attempt(run, report, ctx.during(run, status.getOccurredAt()), ctx);
    if (newDeck && !run.isElement()) {
      RunReports.node(run, ctx.during(run, status.getOccurredAt()), ctx);
    }
    ctx.save(run);
  }

  /** A status gives a presumed stop alone, and transitions also say that it is unconfirmed. */
  private static AttemptReport reportOf(TaskStatus status) {
    AttemptReport report = status.getReport();
    return report.getPresumedStopped()
        ? report.toBuilder().setStopUnconfirmed(true).build()
        : report;
  }

  private static void conclude(NodeRun run, AttemptReport report, EngineContext ctx) {
    if (report.hasFutures()) {
      RunReports.builtGraph(run, report, ctx);
      DynamicHandler.takeOver(run, report.getFutures(), ctx);
    } else if (report.getPhase() == TaskExecution.Phase.SUCCEEDED) {
      run.attempt().setHeldReport(report).setAwaitsCheck(true);
      ctx.save(run);
      RunLifecycle.advance(run, ctx);
    } else {
      RunReports.lastOfAttempt(run, report, ctx);
      if (report.getPhase() == TaskExecution.Phase.ABORTED
          && run.attempt().getStop().hasAbortCause()) {
        RunLifecycle.aborted(run, run.attempt().getStop().getAbortCause(), ctx);
      } else {
        RunLifecycle.fail(run, failureOf(run, report), ctx);
      }
    }
  }

  private static RunFailure failureOf(NodeRun run, AttemptReport report) {
    if (report.getPhase() == TaskExecution.Phase.FAILED) {
      return RunFailure.newBuilder()
          .setError(report.getError())
          .setRecoverable(report.getRecoverable())
          .build();
    }
    return run.isStopping()
        ? run.attempt().getStop().getFailure()
        : RunFailures.recoverable(
            RunFailures.system(
                "Interrupted", "The task was stopped unasked. " + report.getReason()));
  }

  private static void checkBudget(NodeRun run, Timestamp startedAt, EngineContext ctx) {
    Duration budget = Times.duration(ctx.settings().getQueueingBudget());
    Duration waited = Times.between(run.attempt().getBegunAt(), startedAt);
    if (budget.compareTo(Duration.ZERO) > 0
        && waited.compareTo(budget) > 0
        && !ctx.execution().progress.getOverrunReported()) {
      ctx.execution().progress.setOverrunReported(true);
      ctx.count(run, EngineStore::budgetOverrun);
      var overrun = BudgetOverrun.newBuilder().setAttempt(run.attemptId());
      overrun.setBudget(Times.proto(budget)).setWaited(Times.proto(waited));
      ctx.report(Transition.newBuilder().setBudgetOverrun(overrun));
    }
  }

  private static LaunchAttempt.Builder launch(NodeRun run, EngineContext ctx) {
    Execution execution = ctx.execution();
    LaunchAttempt.Builder launch =
        LaunchAttempt.newBuilder()
            .setName(execution.attemptName(run))
            .setInputs(run.state.getInputs())
            .setOverrides(run.step.node().getTaskNode().getOverrides())
            .setSettings(ctx.settings())
            .setWorkflow(execution.accepted.getInfo().getWorkflow())
            .setInterruptible(run.attempt().getInterruptible())
            .setMaxAttempts(ctx.rules().nodes().retries(run) + 1)
            .setPreviousCheckpointUri(run.state.getCheckpointUri());
    ctx.rules().nodes().timeout(run).ifPresent(timeout -> launch.setTimeout(Times.proto(timeout)));
    if (run.isElement()) {
      NodeRun map = run.parent();
      launch
          .addAllListedInputs(map.attempt().getListedInputsList())
          .setAppendsIndex(MapHandler.trackerOf(map).spec.appendsIndex());
    }
    TaskTemplate task = run.step.callee();
    return Records.fitsInline(task)
        ? launch.setTemplate(task)
        : launch.setTemplateBlob(
            execution.storedTemplates.computeIfAbsent(task, unused -> ctx.store(task)));
  }

  /**
   * The node's setting wins, then the execution's, then that of the nearest outer node or graph.
   */
  private static boolean interruptible(NodeRun run, EngineContext ctx) {
    Optional<Boolean> own = run.step.interruptible();
    if (own.isPresent() || ctx.settings().hasInterruptible()) {
      return own.orElse(ctx.settings().getInterruptible());
    }
    NodeRun outer = run.parent();
    while (outer.work() != RunWork.WORKFLOW && outer.step.interruptible().isEmpty()) {
      outer = outer.parent();
    }
    return outer.step.interruptible().isPresent()
        ? outer.step.interruptible().get()
        : ((GraphTracker) outer.tracker()).graph.isInterruptible();
  }

  private static boolean isFinal(AttemptReport report) {
    TaskExecution.Phase phase = report.getPhase();
    return phase == TaskExecution.Phase.SUCCEEDED
        || phase == TaskExecution.Phase.FAILED
        || phase == TaskExecution.Phase.ABORTED;
  }
}
