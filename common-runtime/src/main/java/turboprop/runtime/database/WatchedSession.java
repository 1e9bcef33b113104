package turboprop.runtime.database;

import java.util.UUID;

/**
 * How long one connection has been silent. Time is counted in ticks of the thread that reads the
 * connection, so a pause of this process is not taken for the server's silence.
 */
final class WatchedSession {
  /** Its {@code application_name}, which unlike a process id cannot match on another server. */
  final String name = "turboprop " + UUID.randomUUID();

  private final Runnable disconnect;
  private int calls;
  private int quietTicks;
  private int waitedTicks;

  /** Any thread may call {@code disconnect}, which closes the socket without telling the server. */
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

  /** Bytes have arrived, or more of a large request has been sent. */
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
