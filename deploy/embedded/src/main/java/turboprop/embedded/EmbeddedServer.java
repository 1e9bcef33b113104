package turboprop.embedded;

/** A server that can be stopped and brought back at the same address. For one thread at a time. */
public interface EmbeddedServer extends AutoCloseable {
  /** False once it was suspended, or has failed. */
  boolean isRunning();

  /** Stops it, or what a failure has left of it, and keeps its ports for {@link #resume}. */
  void suspend();

  /** Starts it again after {@link #suspend}, or throws {@link StartFailure} and stays suspended. */
  void resume();

  @Override
  void close();
}
