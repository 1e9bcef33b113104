package turboprop.runtime.blob;

import turboprop.runtime.config.HeapLimits;

/** The object cannot be read whole with this process's heap. */
public final class BlobTooLarge extends IllegalArgumentException {
  private BlobTooLarge(String uri, long size) {
    super(
        "Cannot read %s: it has %d bytes, and the service's heap allows %d MiB in one object"
            .formatted(uri, size, HeapLimits.OBJECT_BYTES / HeapLimits.MIB));
  }

  public static void check(String uri, long size) {
    if (size > HeapLimits.OBJECT_BYTES) {
      throw new BlobTooLarge(uri, size);
    }
  }
}
