package turboprop.runtime.blob;

/** The object exists and is not the message that was expected. Reading again will not help. */
public final class BlobUnreadable extends RuntimeException {
  public BlobUnreadable(String uri, Throwable cause) {
    super("Cannot read " + uri + ": " + cause.getMessage(), cause);
  }
}
