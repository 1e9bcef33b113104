package turboprop.gateway.core.runner;

/** An attempt's wait for a route and for room. Any thread may use it. */
public interface AttemptWait {
  /** Tells the user what the attempt is waiting for. */
  void because(String reason);

  /**
   * Has this slot released if the wait fails or is cancelled, now or later. Cancelling a {@code
   * Uni} can drop an item that is on its way, and a dropped slot would be lost for good.
   */
  void hold(Slot slot);
}
