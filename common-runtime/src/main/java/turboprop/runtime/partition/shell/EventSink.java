package turboprop.runtime.partition.shell;

/** Carries the results of a side effect to the entity that started it. Safe for any thread. */
public interface EventSink<E> {
  String entity();

  int partition();

  /**
   * Queues the event for the next batch. It is not durable until that batch commits, and it is
   * dropped if the partition has changed owner since the effect began.
   */
  void send(E event);

  /** Runs {@code ifLost} on the owner's thread if the event is dropped and never committed. */
  default void send(E event, Runnable ifLost) {
    send(event);
  }

  /** False once this replica knows that it no longer owns the partition. */
  boolean isOpen();
}
