package turboprop.runtime.blob;

/** The store failed for a reason that may be temporary. Callers retry until it is back. */
public final class BlobStoreUnavailable extends RuntimeException {
  public BlobStoreUnavailable(String message, Throwable cause) {
    super(message, cause);
  }
}
