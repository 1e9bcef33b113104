package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import flyteidl.core.WorkflowExecution;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import turboprop.propeller.engine.plan.Plan;
import turboprop.propeller.engine.plan.Step;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Fault;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.machine.NewerRelease;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunStage;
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
 * The rules of an execution. An event changes the run that it is about; then the {@link Agenda} is
 * worked through, one slice at a time, until nothing more follows from it.
 */
public final class Engine implements Machine<Execution, Input, Errand<?>> {
  private static final String CONTINUE_TIMER = "continue";

  /** While slices are under way, an event takes this share of one, which keeps a batch bounded. */
  private static final int EVENTS_PER_SLICE = 128;

  private final Rules rules;

  public Engine(Rules rules) {
    this.rules = rules;
  }

  /** The state of an execution that has no rows. */
  public Execution unknown() {
    return new Execution();
  }

  /**
   * Reads the graphs that the rows refer to, so it may block. An execution whose rows are damaged
   * comes back failing.
   *
   * @throws Store.Unavailable if it should be tried again later
   */
  public Execution restore(
      Supplier<ExecutionRef> execution, Map<String, ByteString> rows, Store store) {
    return restore(execution, rows, new Restoration(rules, store, false));
  }

  /** Does without the graphs that are unavailable, so the next event has to be an abort. */
  public Execution restoreToTerminate(
      Supplier<ExecutionRef> execution, Map<String, ByteString> rows, Store store) {
    return restore(execution, rows, new Restoration(rules, store, true));
  }

  private static Execution restore(
      Supplier<ExecutionRef> execution, Map<String, ByteString> rows, Restoration restoration) {
    try {
      return restoration.of(rows);
    } catch (Store.Unavailable | NewerRelease e) {
      throw e;
    } catch (RuntimeException e) {
      return new Salvage(rows).of(execution.get(), e);
    }
  }

  @Override
  public void onEvent(Execution state, Input input, Decision<Errand<?>> decision) {
    if (state.hasEnded()
        && input instanceof Input.FromAdmin from
        && from.event().hasStatusCheck()) {
      Tombstone.onCheck(from.event().getStatusCheck(), state, decision);
    } else {
      take(state, decision, turn -> route(input, turn));
    }
  }

  @Override
  public void onTimer(Execution state, String timer, Decision<Errand<?>> decision) {
    if (timer.equals(CONTINUE_TIMER)) {
      state.continuing = false;
    }
    take(state, decision, turn -> Alarm.onTimer(timer, turn));
  }

  /** Restoring put every open run on the agenda, and each asks again for what it lacks. */
  @Override
  public void onTakeover(Execution state, Decision<Errand<?>> decision) {
    take(state, decision, turn -> {});
  }

  @Override
  public void onFault(Execution state, Fault<Input> fault, Decision<Errand<?>> decision) {
    take(state, decision, turn -> giveUp(fault, turn));
  }

  /**
   * The event is decided too, since nothing will say again that some work has ended. A status check
   * started no work, so losing its commit does an execution no harm.
   */
  @Override
  public void onLoss(Execution state, Optional<Input> input, Decision<Errand<?>> decision) {
    if (input.orElse(null) instanceof Input.FromAdmin check && check.event().hasStatusCheck()) {
      onEvent(state, check, decision);
      return;
    }
    take(
        state,
        decision,
        turn -> {
          if (input.orElse(null) instanceof Input.FromAdmin from) {
            ExecutionEvent event = from.event();
            if (event.hasAccepted()) {
              accept(event.getAccepted(), turn);
            } else if (event.hasAbortRequested()) {
              AbortRequested abort = event.getAbortRequested();
              rootOrStandIn(abort.getInfo(), abort.getNextSequence(), turn);
            }
          }
          StateLoss.fail(turn, "its last commits are gone, as after a failover");
          input.ifPresent(event -> route(event, turn));
        });
  }

  @Override
  public EntityActivity activity(Execution state) {
    return state.activity();
  }

  private void take(Execution state, Decision<Errand<?>> decision, Consumer<Turn> action) {
    if (state.hasEnded()) {
      return;
    }
    Turn turn = new Turn(state, rules, decision);
    action.accept(turn);
    state.agenda.advance(state.continuing ? rules.slice() / EVENTS_PER_SLICE : rules.slice(), turn);
    if (!state.agenda.isEmpty() && !state.continuing) {
      state.continuing = true;
      turn.setTimer(CONTINUE_TIMER, turn.now());
    }
    turn.finish();
  }

  private static void route(Input input, Turn turn) {
    if (input instanceof Input.FromGateway from) {
      TaskHandler.onStatus(from.status(), turn);
    } else if (input instanceof Input.FromAdmin from) {
      route(from.event(), from.plan(), turn);
    } else {
      ((Errand.Result) input).deliver(turn);
    }
  }

  private static void route(ExecutionEvent event, Optional<Plan> plan, Turn turn) {
    switch (event.getKindCase()) {
      case ACCEPTED -> accept(event.getAccepted(), turn).ifPresent(run -> begin(run, plan, turn));
      case ABORT_REQUESTED -> abort(event.getAbortRequested(), turn);
      case SIGNAL_SET -> turn.execution().signals.onSet(event.getSignalSet(), turn);
      case CHILD_ENDED -> LaunchPlanHandler.onChildEnded(event.getChildEnded(), turn);
      case LAUNCH_PLANS_RESOLVED -> DynamicHandler.onResolved(event.getLaunchPlansResolved(), turn);
      case CACHE_ANSWERED -> Caching.onAnswer(event.getCacheAnswered(), turn);
      case SIGNAL_UNSET -> GateHandler.onUnset(event.getSignalUnset(), turn);
      case CACHE_WRITTEN -> Caching.onWritten(event.getCacheWritten(), turn);
      case EAGER_CHILDREN_ENDED -> EagerChildren.onEnded(event.getEagerChildrenEnded(), turn);
      case STATUS_CHECK -> check(event.getStatusCheck(), turn);
      case KIND_NOT_SET -> {}
    }
  }

  /** The workflow's run, unless this is a repeat. */
  private static Optional<Run> accept(ExecutionAccepted accepted, Turn turn) {
    Execution execution = turn.execution();
    if (execution.isAccepted()) {
      return Optional.empty();
    }
    execution.accepted = accepted;
    execution.progress.setNextTransition(Math.max(1, accepted.getNextSequence()));
    turn.put(Execution.ACCEPTED_ROW, accepted);
    if (accepted.getNextSequence() <= 1) {
      Reports.execution(
          ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.QUEUED), turn);
    }
    RunRecord.Builder record =
        RunRecord.newBuilder().setWork(RunWork.WORKFLOW).setStage(RunStage.RESOLVING);
    Run root = new Run(null, Step.NONE, record, Optional.empty());
    execution.runs.put(root.row(), root);
    turn.save(root);
    return Optional.of(root);
  }

  private static void begin(Run root, Optional<Plan> plan, Turn turn) {
    if (plan.isPresent() && !turn.execution().accepted.hasRecovery()) {
      WorkflowHandler.startRoot(root, plan.get(), Recovery.NONE, turn);
    } else {
      turn.schedule(root);
    }
  }

  /** The workflow's run. An event that has no acceptance before it stands in for one. */
  private static Optional<Run> rootOrStandIn(ExecutionInfo info, long nextSequence, Turn turn) {
    ExecutionAccepted.Builder standIn =
        ExecutionAccepted.newBuilder().setInfo(info).setNextSequence(nextSequence);
    return turn.execution().root().or(() -> accept(standIn.build(), turn));
  }

  private static void check(StatusCheck check, Turn turn) {
    Execution execution = turn.execution();
    if (StateLoss.isShownBy(check, execution)) {
      rootOrStandIn(check.getInfo(), check.getRecorded() + 1, turn);
      StateLoss.fail(turn, StateLoss.ADMIN_KNOWS_MORE, check.getRecorded());
      return;
    }
    if (check.hasAbortCause() && execution.root().flatMap(Stopping::abortCause).isEmpty()) {
      RunStop stop = RunStop.newBuilder().setAbortCause(check.getAbortCause()).build();
      rootOrStandIn(check.getInfo(), check.getNextSequence(), turn)
          .ifPresent(root -> Stopping.abort(root, stop, turn));
    }
    if (execution.isAccepted()) {
      Reconciliation.onCheck(check, turn);
    } else if (check.getAcceptanceExpired()) {
      rootOrStandIn(check.getInfo(), check.getNextSequence(), turn)
          .ifPresent(root -> Reconciliation.onAcceptanceLost(root, turn));
    }
  }

  private static void abort(AbortRequested abort, Turn turn) {
    RunStop.Builder stop = RunStop.newBuilder().setAbortCause(abort.getCause());
    if (abort.hasDeadline()) {
      stop.setDeadline(abort.getDeadline());
    }
    Stopping.remind(turn);
    rootOrStandIn(abort.getInfo(), abort.getNextSequence(), turn)
        .ifPresent(root -> Stopping.abort(root, stop.build(), turn));
  }

  /**
   * Fails the execution and stops its work. If the event said that some work had ended, nothing
   * will say so again, so that much of it still counts.
   */
  private static void giveUp(Fault<Input> fault, Turn turn) {
    Input input = fault.event().orElse(null);
    ExecutionEvent event =
        input instanceof Input.FromAdmin from ? from.event() : ExecutionEvent.getDefaultInstance();
    Optional<Run> root = turn.execution().root();
    if (root.isEmpty() && event.hasAccepted()) {
      root = accept(event.getAccepted(), turn);
    }
    root.ifPresent(run -> Stopping.fail(run, Failures.internal(fault.cause()), turn));
    if (input instanceof Input.FromGateway from) {
      TaskHandler.onUnusableStatus(from.status(), turn);
    } else if (event.hasChildEnded()) {
      LaunchPlanHandler.onUnusableEnd(event.getChildEnded(), turn);
    }
  }
}
