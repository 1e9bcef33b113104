package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import flyteidl.core.TaskExecution;
import flyteidl.core.TaskTemplate;
import flyteidl.core.VariableMap;
import java.time.Duration;
import java.util.Optional;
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

/** Has the gateway run a task, on whichever runner it chooses. */
enum TaskHandler implements Handler {
  INSTANCE;

  private static final AttemptReport QUEUED =
      AttemptReport.newBuilder().setPhase(TaskExecution.Phase.QUEUED).build();

  /** A recovered dynamic task goes straight to the graph that it built before. */
  @Override
  public void prepare(Run run, Turn turn) {
    if (run.record.getAttemptNumber() == 0) {
      run.prior
          .filter(NodeChanged::hasFutures)
          .ifPresent(prior -> DynamicHandler.takeOver(run, prior.getFutures(), turn));
    }
  }

  @Override
  public void start(Run run, Turn turn) {
    TaskTemplate task = run.step.callee();
    run.attempt()
        .setOutstanding(true)
        .setTask(task.getId())
        .setTaskType(task.getType())
        .setInterruptible(interruptible(run, turn) && !Retries.isLastChance(run, turn.rules()));
    turn.command(run, TaskCommand.newBuilder().setLaunch(launch(run, turn)));
    run.attempt().setLaunchedIn(turn.execution().progress.getLastCommand());
    Reports.attempt(run, QUEUED, turn.now(), turn);
    if (task.getMetadata().getIsEager()) {
      EagerChildren.keepFor(run, turn);
    }
  }

  /** The attempt has succeeded only once its outputs have been checked. */
  @Override
  public void advance(Run run, Turn turn) {
    if (run.attempt().getAwaitsCheck()) {
      Data outputs = run.attempt().getHeldReport().getOutputs();
      VariableMap declared = OutputCheck.declaredBy(run);
      turn.compute(
          run,
          store -> OutputCheck.passed(outputs, declared, store),
          (values, next) -> Lifecycle.succeed(run, values, next));
    }
  }

  @Override
  public void interrupt(Run run, String cause, Turn turn) {
    turn.command(run, TaskCommand.newBuilder().setAbort(AbortAttempt.newBuilder().setCause(cause)));
  }

  static void onStatus(TaskStatus status, Turn turn) {
    awaiting(status, turn).ifPresent(run -> apply(run, status, turn));
  }

  /** Takes only this from a status that could not be handled: whether the attempt is over. */
  static void onUnusableStatus(TaskStatus status, Turn turn) {
    if (isFinal(status.getReport())) {
      AttemptReport.Builder report =
          AttemptReport.newBuilder()
              .setPhase(TaskExecution.Phase.FAILED)
              .setStopUnconfirmed(status.getReport().getStopUnconfirmed())
              .setError(Failures.internal("the task's result could not be handled").getError());
      onStatus(status.toBuilder().setReport(report).build(), turn);
    }
  }

  private static Optional<Run> awaiting(TaskStatus status, Turn turn) {
    return turn.execution()
        .at(status.getAttempt())
        .filter(run -> run.work() == RunWork.TASK && run.attempt().getOutstanding())
        .filter(
            run ->
                isFinal(status.getReport())
                    || status.getVersion() >= run.attempt().getNextStatus());
  }

  private static void apply(Run run, TaskStatus status, Turn turn) {
    AttemptReport report = status.getReport();
    RunAttempt.Builder attempt = run.attempt();
    boolean newDeck = !report.getDeckUri().equals(attempt.getDeckUri());
    attempt.setNextStatus(status.getVersion() + 1).setDeckUri(report.getDeckUri());
    if (!report.getCheckpointUri().isEmpty()) {
      run.record.setCheckpointUri(report.getCheckpointUri());
    }
    if (report.hasStartedAt() && !attempt.getStarted()) {
      attempt.setStarted(true);
      checkBudget(run, report.getStartedAt(), turn);
      if (!isFinal(report) || report.hasFutures()) {
        Lifecycle.startTimeout(run, report.getStartedAt(), turn);
      }
    }
    if (isFinal(report)) {
      attempt.setOutstanding(false);
      if (report.getStopUnconfirmed()) {
        Stopping.unconfirmed(run, turn);
      }
      run.noteDone(
          turn.during(run, report.hasEndedAt() ? report.getEndedAt() : status.getOccurredAt()));
      conclude(run, report, turn);
      return;
    }
    Reports.attempt(run, report, turn.during(run, status.getOccurredAt()), turn);
    if (newDeck && !run.isElement()) {
      Reports.node(run, turn.during(run, status.getOccurredAt()), turn);
    }
    turn.save(run);
  }

  private static void conclude(Run run, AttemptReport report, Turn turn) {
    if (report.hasFutures()) {
      Reports.leftGraph(run, report, turn);
      DynamicHandler.takeOver(run, report.getFutures(), turn);
    } else if (report.getPhase() == TaskExecution.Phase.SUCCEEDED) {
      run.attempt().setHeldReport(report).setAwaitsCheck(true);
      turn.save(run);
      Lifecycle.advance(run, turn);
    } else {
      Reports.lastOfAttempt(run, report, turn);
      if (report.getPhase() == TaskExecution.Phase.ABORTED
          && run.attempt().getStop().hasAbortCause()) {
        Lifecycle.aborted(run, run.attempt().getStop().getAbortCause(), turn);
      } else {
        Lifecycle.fail(run, failureOf(run, report), turn);
      }
    }
  }

  private static RunFailure failureOf(Run run, AttemptReport report) {
    if (report.getPhase() == TaskExecution.Phase.FAILED) {
      return RunFailure.newBuilder()
          .setError(report.getError())
          .setRecoverable(report.getRecoverable())
          .build();
    }
    return run.isStopping()
        ? run.attempt().getStop().getFailure()
        : Failures.recoverable(
            Failures.system("Interrupted", "The task was stopped unasked. " + report.getReason()));
  }

  private static void checkBudget(Run run, Timestamp startedAt, Turn turn) {
    Duration budget = Times.duration(turn.settings().getQueueingBudget());
    Duration waited =
        Duration.between(Times.instant(run.attempt().getBegunAt()), Times.instant(startedAt));
    if (budget.compareTo(Duration.ZERO) > 0
        && waited.compareTo(budget) > 0
        && !turn.execution().progress.getOverrunReported()) {
      turn.execution().progress.setOverrunReported(true);
      turn.count(run, Store::budgetOverrun);
      turn.report(
          Transition.newBuilder()
              .setBudgetOverrun(
                  BudgetOverrun.newBuilder()
                      .setBudget(Times.proto(budget))
                      .setWaited(Times.proto(waited))
                      .setAttempt(run.attemptId())));
    }
  }

  private static LaunchAttempt.Builder launch(Run run, Turn turn) {
    Execution execution = turn.execution();
    LaunchAttempt.Builder launch =
        LaunchAttempt.newBuilder()
            .setName(Names.attempt(run, execution))
            .setInputs(run.record.getInputs())
            .setOverrides(run.step.node().getTaskNode().getOverrides())
            .setSettings(turn.settings())
            .setWorkflow(execution.accepted.getInfo().getWorkflow())
            .setInterruptible(run.attempt().getInterruptible())
            .setMaxAttempts(run.step.retries() + 1)
            .setPreviousCheckpointUri(run.record.getCheckpointUri());
    run.step.timeout().ifPresent(timeout -> launch.setTimeout(Times.proto(timeout)));
    if (run.isElement()) {
      Run map = run.parent();
      launch
          .addAllListedInputs(map.attempt().getListedInputsList())
          .setAppendsIndex(MapHandler.fanout(map).spec.appendsIndex());
    }
    TaskTemplate task = run.step.callee();
    return Records.fitsInline(task)
        ? launch.setTemplate(task)
        : launch.setTemplateBlob(
            execution.storedTemplates.computeIfAbsent(task, unused -> turn.store(task)));
  }

  /** The node's own choice, else the execution's, else that of what the node lies in. */
  private static boolean interruptible(Run run, Turn turn) {
    Optional<Boolean> own = run.step.interruptible();
    if (own.isPresent() || turn.settings().hasInterruptible()) {
      return own.orElse(turn.settings().getInterruptible());
    }
    Run outer = run.parent();
    while (outer.work() != RunWork.WORKFLOW && outer.step.interruptible().isEmpty()) {
      outer = outer.parent();
    }
    Optional<Boolean> chosen = outer.step.interruptible();
    return chosen.isPresent()
        ? chosen.get()
        : ((Scope) outer.ledger()).graph.template().getMetadataDefaults().getInterruptible();
  }

  private static boolean isFinal(AttemptReport report) {
    TaskExecution.Phase phase = report.getPhase();
    return phase == TaskExecution.Phase.SUCCEEDED
        || phase == TaskExecution.Phase.FAILED
        || phase == TaskExecution.Phase.ABORTED;
  }
}
