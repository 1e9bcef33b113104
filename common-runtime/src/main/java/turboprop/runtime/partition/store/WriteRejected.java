package turboprop.runtime.partition.store;

/** PostgreSQL or the blob store has rejected something in a batch. Waiting would not help. */
public final class WriteRejected extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public WriteRejected(Throwable cause) {
    super("Cannot store what was decided: " + cause.getMessage(), cause);
  }
}
