package turboprop.runtime.database;

import java.util.UUID;

/**
 * How long one connection has been silent. Time is counted in ticks of the thread that reads the
 * connection, so a pause of this process is not taken for the server's silence.
 */
final class WatchedSession {
  /**
   * Its {@code application_name}. Unlike a process id, it cannot match a session on another server.
   */
  final String name = "turboprop " + UUID.randomUUID();

  private final Runnable disconnect;
  private int calls;
  private int quietTicks;
  private int waitedTicks;

  /**
   * @param disconnect closes the socket without notifying the server. Any thread may call it
   */
  WatchedSession(Runnable disconnect) {
    this.disconnect = disconnect;
  }

  void disconnect() {
    disconnect.run();
  }

  synchronized void callStarted() {
    calls++;
  }

  synchronized void callEnded() {
    calls = Math.max(0, calls - 1);
    progressed();
  }

  /** ByteTracker have arrived, or more of a large request has been taken. */
  synchronized void progressed() {
    quietTicks = 0;
    waitedTicks = 0;
  }

  /** The server has said that it is still working on the call. */
  synchronized void confirmed() {
    waitedTicks = 0;
  }

  synchronized void tick() {
    quietTicks++;
    if (calls > 0) {
      waitedTicks++;
    }
  }

  /** Ticks since the last progress, whether or not a call is in flight. */
  synchronized int quietTicks() {
    return quietTicks;
  }

  /** Ticks for which a call has waited with neither progress nor a confirmation. */
  synchronized int waitedTicks() {
    return waitedTicks;
  }
}
