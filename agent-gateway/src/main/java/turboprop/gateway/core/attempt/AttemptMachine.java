package turboprop.gateway.core.attempt;

import java.time.Duration;
import java.util.Optional;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Fault;
import turboprop.runtime.machine.Machine;

/** The gateway's rules, with the execution as the entity. */
public final class AttemptMachine
    implements Machine<ExecutionAttempts, AttemptEvent, AttemptEffect> {
  private final Duration stopTimeout;
  private final RecentResults results = new RecentResults();

  /** A final status waits at most {@code stopTimeout} for its runner to confirm a stop. */
  public AttemptMachine(Duration stopTimeout) {
    this.stopTimeout = stopTimeout;
  }

  @Override
  public void onEvent(
      ExecutionAttempts state, AttemptEvent event, Decision<AttemptEffect> decision) {
    event.dispatch(lifecycle(state, decision));
  }

  @Override
  public void onTimer(ExecutionAttempts state, String timer, Decision<AttemptEffect> decision) {
    state.named(timer).ifPresent(lifecycle(state, decision)::onTimer);
  }

  @Override
  public void onTakeover(ExecutionAttempts state, Decision<AttemptEffect> decision) {
    state.all().forEach(lifecycle(state, decision)::onTakeover);
  }

  @Override
  public void onFault(
      ExecutionAttempts state, Fault<AttemptEvent> fault, Decision<AttemptEffect> decision) {
    AttemptLifecycle lifecycle = lifecycle(state, decision);
    fault
        .event()
        .ifPresentOrElse(
            event -> lifecycle.onFault(event, fault.cause()),
            () -> state.all().forEach(attempt -> lifecycle.failAtOnce(attempt, fault.cause())));
  }

  @Override
  public void onLoss(
      ExecutionAttempts state, Optional<AttemptEvent> event, Decision<AttemptEffect> decision) {
    AttemptLifecycle lifecycle = lifecycle(state, decision);
    event.ifPresentOrElse(
        lifecycle::onLostEvent, () -> state.all().forEach(lifecycle::onLostState));
  }

  @Override
  public EntityActivity activity(ExecutionAttempts state) {
    return state.isEmpty() ? EntityActivity.ENDED : EntityActivity.BUSY;
  }

  private AttemptLifecycle lifecycle(ExecutionAttempts state, Decision<AttemptEffect> decision) {
    return new AttemptLifecycle(state, decision, stopTimeout, results);
  }
}
