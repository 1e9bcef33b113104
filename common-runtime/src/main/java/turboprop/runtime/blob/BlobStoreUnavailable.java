package turboprop.runtime.blob;

/** The store failed for a reason that may pass. Callers wait it out. */
public final class BlobStoreUnavailable extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public BlobStoreUnavailable(String message, Throwable cause) {
    super(message, cause);
  }
}
