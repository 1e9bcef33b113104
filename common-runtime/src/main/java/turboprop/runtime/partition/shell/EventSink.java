package turboprop.runtime.partition.shell;

/** The way back from a side effect to the entity that asked for it. Any thread may use it. */
public interface EventSink<E> {
  String entity();

  int partition();

  /**
   * Has the event decided in the next batch. It is not durable before that batch commits, and is
   * dropped if the partition has changed hands since the effect began.
   */
  void send(E event);

  /**
   * @param ifLost runs on the owner's thread if the event is dropped, and no owner can know of it
   */
  default void send(E event, Runnable ifLost) {
    send(event);
  }

  /** False once the partition has changed hands, as far as this instance knows. */
  boolean isOpen();
}
