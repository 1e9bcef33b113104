package turboprop.runtime.blob;

/** The store works, and has no such object. */
public final class BlobNotFound extends RuntimeException {
  public BlobNotFound(String uri) {
    super("Cannot read " + uri + ": it does not exist");
  }
}
