package turboprop.runtime.partition.store;

/** PostgreSQL or the blob store has rejected something in a batch. Waiting would not help. */
public final class WriteRejected extends RuntimeException {
  public WriteRejected(Throwable cause) {
    super("Cannot store what was decided: " + cause.getMessage(), cause);
  }
}
