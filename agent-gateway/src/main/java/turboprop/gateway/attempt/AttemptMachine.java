package turboprop.gateway.attempt;

import java.time.Duration;
import java.util.Optional;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Fault;
import turboprop.runtime.machine.Machine;

/** The gateway's rules, with the execution as the entity. */
public final class AttemptMachine implements Machine<Attempts, AttemptEvent, AttemptEffect> {
  private final Duration stopPatience;
  private final RecentResults results = new RecentResults();

  /**
   * @param stopPatience how long a final status waits for its runner to confirm a stop
   */
  public AttemptMachine(Duration stopPatience) {
    this.stopPatience = stopPatience;
  }

  @Override
  public void onEvent(Attempts state, AttemptEvent event, Decision<AttemptEffect> decision) {
    event.dispatch(lifecycle(state, decision));
  }

  @Override
  public void onTimer(Attempts state, String timer, Decision<AttemptEffect> decision) {
    state.named(timer).ifPresent(lifecycle(state, decision)::onTimer);
  }

  @Override
  public void onTakeover(Attempts state, Decision<AttemptEffect> decision) {
    state.all().forEach(lifecycle(state, decision)::onTakeover);
  }

  @Override
  public void onFault(Attempts state, Fault<AttemptEvent> fault, Decision<AttemptEffect> decision) {
    Lifecycle lifecycle = lifecycle(state, decision);
    fault
        .event()
        .ifPresentOrElse(
            event -> lifecycle.onFault(event, fault.cause()),
            () -> state.all().forEach(attempt -> lifecycle.writeOff(attempt, fault.cause())));
  }

  @Override
  public void onLoss(
      Attempts state, Optional<AttemptEvent> event, Decision<AttemptEffect> decision) {
    Lifecycle lifecycle = lifecycle(state, decision);
    event.ifPresentOrElse(
        lifecycle::onLostEvent, () -> state.all().forEach(lifecycle::onLostState));
  }

  @Override
  public EntityActivity activity(Attempts state) {
    return state.isEmpty() ? EntityActivity.ENDED : EntityActivity.BUSY;
  }

  private Lifecycle lifecycle(Attempts state, Decision<AttemptEffect> decision) {
    return new Lifecycle(state, decision, stopPatience, results);
  }
}
