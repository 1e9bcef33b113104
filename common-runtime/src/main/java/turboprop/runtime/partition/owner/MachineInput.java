package turboprop.runtime.partition.owner;

import java.util.Optional;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Fault;
import turboprop.runtime.machine.Machine;

/** An event, a timer or a takeover for one entity to decide. */
sealed interface MachineInput<E> {
  <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision);

  default Optional<E> asEvent() {
    return Optional.empty();
  }

  record Takeover<E>() implements MachineInput<E> {
    @Override
    public <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision) {
      machine.onTakeover(state, decision);
    }
  }

  record TimerDue<E>(String name) implements MachineInput<E> {
    @Override
    public <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision) {
      machine.onTimer(state, name, decision);
    }
  }

  /** An event from a topic, or the result of an effect. */
  record EventArrived<E>(E event) implements MachineInput<E> {
    @Override
    public <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision) {
      machine.onEvent(state, event, decision);
    }

    @Override
    public Optional<E> asEvent() {
      return Optional.of(event);
    }
  }

  /** An input that may already have been decided, in a commit that PostgreSQL has lost. */
  record AfterLoss<E>(MachineInput<E> original) implements MachineInput<E> {
    @Override
    public <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision) {
      machine.onLoss(state, original.asEvent(), decision);
      if (original.asEvent().isEmpty()) {
        original.dispatch(machine, state, decision);
      }
    }

    @Override
    public Optional<E> asEvent() {
      return original.asEvent();
    }
  }

  /** Stands in for a record that is only in the table {@code deferred}. */
  record Unread<E>(boolean wasLost) implements MachineInput<E> {
    @Override
    public <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision) {
      throw new IllegalStateException("A deferred record was not read back");
    }
  }

  /** Replaces an input that cannot be decoded or decided. */
  record Dropped<E>(String cause) implements MachineInput<E> {
    @Override
    public <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision) {}
  }

  /** Stands in for an input that threw. */
  record Faulted<E>(MachineInput<E> original, String cause) implements MachineInput<E> {
    @Override
    public <S, F> void dispatch(Machine<S, E, F> machine, S state, Decision<F> decision) {
      machine.onFault(state, new Fault<>(original.asEvent(), cause), decision);
    }
  }
}
