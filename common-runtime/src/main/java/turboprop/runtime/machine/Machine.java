package turboprop.runtime.machine;

import java.util.Optional;

/**
 * The rules of one kind of entity. Each method changes {@code state} in place, and records in the
 * {@link Decision} the rows that would restore it. Calls for one entity never overlap.
 *
 * <p>A state whose decision was not committed is thrown away and restored from its rows, so there
 * is never anything to undo. Any event or timer can come twice, or late.
 *
 * @param <S> an entity's state in memory
 * @param <E> what can happen to an entity
 * @param <F> the side effects that it can ask for
 */
public interface Machine<S, E, F> {
  void onEvent(S state, E event, Decision<F> decision);

  /** The timer is gone unless this sets it again. */
  void onTimer(S state, String timer, Decision<F> decision);

  /**
   * A new owner found the entity {@link EntityActivity#BUSY}. Effects that it had asked for may or
   * may not have arrived, and none will report back. This comes before any event or timer.
   */
  void onTakeover(S state, Decision<F> decision);

  /** Handling this event threw. The state is as it was before; the entity should fail cleanly. */
  void onFault(S state, Fault<E> fault, Decision<F> decision);

  /**
   * PostgreSQL has lost commits that may have changed this entity. The state is older than the
   * records and effects that went out, and no effect may be started a second time.
   *
   * @param event an event that the lost commits had decided, which comes here instead of to {@link
   *     #onEvent}. If it is empty, a timer or a takeover follows as usual
   */
  void onLoss(S state, Optional<E> event, Decision<F> decision);

  /** Called after every decision, so it must be cheap. */
  EntityActivity activity(S state);
}
