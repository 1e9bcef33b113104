package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import flyteidl.core.WorkflowExecution;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import turboprop.propeller.engine.handler.DynamicHandler;
import turboprop.propeller.engine.handler.GateHandler;
import turboprop.propeller.engine.handler.LaunchPlanHandler;
import turboprop.propeller.engine.handler.NodeHandlers;
import turboprop.propeller.engine.handler.TaskHandler;
import turboprop.propeller.engine.handler.WorkflowHandler;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.propeller.engine.reconcile.ExecutionReconciler;
import turboprop.propeller.engine.reconcile.StateLoss;
import turboprop.propeller.engine.reconcile.Tombstone;
import turboprop.propeller.engine.restore.Restoration;
import turboprop.propeller.engine.run.BlobJob;
import turboprop.propeller.engine.run.Caching;
import turboprop.propeller.engine.run.EagerCleanup;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.EngineRules;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.Recovery;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunReports;
import turboprop.propeller.engine.run.Stopping;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Fault;
import turboprop.runtime.machine.Machine;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunStop;
import turboprop.state.v1.RunWork;
import turboprop.v1.AbortRequested;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.v1.StatusCheck;

/**
 * The state machine of an execution. It passes each event to the run that the event is about, and
 * then works through the execution's queue, one slice at a time, until nothing more is due.
 */
public final class Engine implements Machine<Execution, EngineEvent, BlobJob<?>> {

  private static final ExecutionEvent NO_EVENT = ExecutionEvent.getDefaultInstance();

  private final EngineRules rules;

  public Engine(EngineRules rules) {
    this.rules = rules;
  }

  /** The state of an execution that has no rows. */
  public Execution unknown() {
    return new Execution(rules, NodeHandlers::of);
  }

  /**
   * Reads the graphs that the rows refer to, so it may block. An execution whose rows are damaged
   * comes back failing.
   *
   * @throws EngineStore.Unavailable if it should be tried again later
   */
  public Execution restore(
      Supplier<ExecutionRef> execution, Map<String, ByteString> rows, EngineStore store) {
    return new Restoration(this::unknown, store, false).of(execution, rows);
  }

  /** Restores without the graphs that are unavailable, so the next event must be an abort. */
  public Execution restoreToTerminate(
      Supplier<ExecutionRef> execution, Map<String, ByteString> rows, EngineStore store) {
    return new Restoration(this::unknown, store, true).of(execution, rows);
  }

  @Override
  public void onEvent(Execution state, EngineEvent input, Decision<BlobJob<?>> decision) {
    if (state.hasEnded() && input.event().hasStatusCheck()) {
      Tombstone.onCheck(input.event().getStatusCheck(), state, decision);
    } else {
      EngineContext.decide(state, decision, ctx -> route(input, ctx));
    }
  }

  @Override
  public void onTimer(Execution state, String timer, Decision<BlobJob<?>> decision) {
    EngineContext.decide(state, decision, ctx -> ctx.onTimer(timer));
  }

  /** Restoring has queued every open run, and each starts again the job that it lacks. */
  @Override
  public void onTakeover(Execution state, Decision<BlobJob<?>> decision) {
    EngineContext.decide(state, decision, ctx -> {});
  }

  @Override
  public void onFault(Execution state, Fault<EngineEvent> fault, Decision<BlobJob<?>> decision) {
    EngineContext.decide(state, decision, ctx -> failAfterFault(fault, ctx));
  }

  /**
   * Fails an execution whose commit was lost. The event is still handled, because it may be the
   * only notice that some work has ended. A status check starts no work, so losing its commit is
   * harmless.
   */
  @Override
  public void onLoss(Execution state, Optional<EngineEvent> input, Decision<BlobJob<?>> decision) {
    if (input.isPresent() && input.get().event().hasStatusCheck()) {
      onEvent(state, input.get(), decision);
    } else {
      EngineContext.decide(state, decision, ctx -> failAfterLoss(input, ctx));
    }
  }

  @Override
  public EntityActivity activity(Execution state) {
    return state.activity();
  }

  private static void route(EngineEvent input, EngineContext ctx) {
    if (input instanceof EngineEvent.FromGateway from) {
      TaskHandler.onStatus(from.status(), ctx);
    } else if (input instanceof EngineEvent.FromAdmin from) {
      route(from.event(), from.plan(), ctx);
    } else {
      ((EngineEvent.JobDone) input).outcome().accept(ctx);
    }
  }

  private static void route(ExecutionEvent event, Optional<WorkflowPlan> plan, EngineContext ctx) {
    switch (event.getKindCase()) {
      case ACCEPTED -> accept(event.getAccepted(), ctx).ifPresent(run -> begin(run, plan, ctx));
      case ABORT_REQUESTED -> abort(event.getAbortRequested(), ctx);
      case SIGNAL_SET -> ctx.execution().signals.onSet(event.getSignalSet(), ctx);
      case CHILD_ENDED -> LaunchPlanHandler.onChildEnded(event.getChildEnded(), ctx);
      case LAUNCH_PLANS_RESOLVED -> DynamicHandler.onResolved(event.getLaunchPlansResolved(), ctx);
      case CACHE_ANSWERED -> Caching.onAnswer(event.getCacheAnswered(), ctx);
      case SIGNAL_UNSET -> GateHandler.onUnset(event.getSignalUnset(), ctx);
      case CACHE_WRITTEN -> Caching.onWritten(event.getCacheWritten(), ctx);
      case EAGER_CHILDREN_ENDED -> EagerCleanup.onEnded(event.getEagerChildrenEnded(), ctx);
      case STATUS_CHECK -> check(event.getStatusCheck(), ctx);
      case KIND_NOT_SET -> {}
    }
  }

  /** Creates the workflow's run. Empty if the acceptance is a repeat. */
  private static Optional<NodeRun> accept(ExecutionAccepted accepted, EngineContext ctx) {
    Execution execution = ctx.execution();
    if (execution.isAccepted()) {
      return Optional.empty();
    }
    execution.accepted = accepted;
    execution.progress.setNextTransition(Math.max(1, accepted.getNextSequence()));
    ctx.put(Execution.ACCEPTED_ROW, accepted);
    if (accepted.getNextSequence() <= 1) {
      RunReports.execution(
          ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.QUEUED), ctx);
    }
    var state = RunState.newBuilder().setWork(RunWork.WORKFLOW).setStage(RunStage.RESOLVING);
    NodeRun root = execution.newRoot(state);
    execution.runs.put(root.row(), root);
    ctx.save(root);
    return Optional.of(root);
  }

  private static void begin(NodeRun root, Optional<WorkflowPlan> plan, EngineContext ctx) {
    if (plan.isPresent() && !ctx.execution().accepted.hasRecovery()) {
      WorkflowHandler.startRoot(root, plan.get(), Recovery.NONE, ctx);
    } else {
      ctx.schedule(root);
    }
  }

  /** The workflow's run. If no acceptance has arrived, one is made from the event's own data. */
  private static Optional<NodeRun> ensureRoot(
      ExecutionInfo info, long nextSequence, EngineContext ctx) {
    var substitute = ExecutionAccepted.newBuilder().setInfo(info).setNextSequence(nextSequence);
    return ctx.execution().root().or(() -> accept(substitute.build(), ctx));
  }

  private static void check(StatusCheck check, EngineContext ctx) {
    Execution execution = ctx.execution();
    if (StateLoss.isShownBy(check, execution)) {
      ensureRoot(check.getInfo(), check.getRecorded() + 1, ctx);
      StateLoss.fail(ctx, StateLoss.ADMIN_KNOWS_MORE, check.getRecorded());
      return;
    }
    if (check.hasAbortCause() && execution.root().flatMap(Stopping::abortCause).isEmpty()) {
      RunStop stop = RunStop.newBuilder().setAbortCause(check.getAbortCause()).build();
      ensureRoot(check.getInfo(), check.getNextSequence(), ctx)
          .ifPresent(root -> Stopping.abort(root, stop, ctx));
    }
    if (execution.isAccepted()) {
      ExecutionReconciler.onCheck(check, ctx);
    } else if (check.getAcceptanceExpired()) {
      ensureRoot(check.getInfo(), check.getNextSequence(), ctx)
          .ifPresent(root -> ExecutionReconciler.onAcceptanceLost(root, ctx));
    }
  }

  private static void abort(AbortRequested abort, EngineContext ctx) {
    RunStop.Builder stop = RunStop.newBuilder().setAbortCause(abort.getCause());
    if (abort.hasDeadline()) {
      stop.setDeadline(abort.getDeadline());
    }
    Stopping.remind(ctx);
    ensureRoot(abort.getInfo(), abort.getNextSequence(), ctx)
        .ifPresent(root -> Stopping.abort(root, stop.build(), ctx));
  }

  /**
   * Fails the execution after a decision threw, and stops its work. If the event said that some
   * work had ended, that fact is still used, because nothing will repeat it.
   */
  private static void failAfterFault(Fault<EngineEvent> fault, EngineContext ctx) {
    ExecutionEvent event = fault.event().map(EngineEvent::event).orElse(NO_EVENT);
    Optional<NodeRun> root = ctx.execution().root();
    if (root.isEmpty() && event.hasAccepted()) {
      root = accept(event.getAccepted(), ctx);
    }
    root.ifPresent(run -> Stopping.fail(run, RunFailures.internal(fault.cause()), ctx));
    if (fault.event().orElse(null) instanceof EngineEvent.FromGateway from) {
      TaskHandler.onUnusableStatus(from.status(), ctx);
    } else if (event.hasChildEnded()) {
      LaunchPlanHandler.onUnusableEnd(event.getChildEnded(), ctx);
    }
  }

  private static void failAfterLoss(Optional<EngineEvent> input, EngineContext ctx) {
    ExecutionEvent event = input.map(EngineEvent::event).orElse(NO_EVENT);
    // The lost commits have published the first transitions, so their numbers are not used again.
    long unused = Execution.AFTER_ALL_NUMBERS;
    if (event.hasAccepted()) {
      accept(event.getAccepted().toBuilder().setNextSequence(unused).build(), ctx);
    } else if (event.hasAbortRequested()) {
      ensureRoot(event.getAbortRequested().getInfo(), unused, ctx);
    }
    StateLoss.fail(ctx, "its last commits are gone, as after a failover", 0);
    input.ifPresent(lost -> route(lost, ctx));
  }
}
