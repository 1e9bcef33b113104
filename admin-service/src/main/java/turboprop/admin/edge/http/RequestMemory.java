package turboprop.admin.edge.http;

import jakarta.inject.Singleton;
import java.util.concurrent.Semaphore;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.runtime.config.HeapLimits;

/** The memory that all gRPC and REST requests share, from their first byte to their answer. */
@Singleton
public final class RequestMemory {
  /** A request up to this size is not counted, so large ones cannot crowd out reads and aborts. */
  public static final int SMALL_BYTES = 64 * 1024;

  private final Semaphore free = new Semaphore(HeapLimits.ALL_REQUESTS_BYTES);

  /** One request's share. It belongs to that request's event loop. */
  public final class Share {
    private int held;

    /** Whether there is enough memory for the request, now that it has this size. */
    public boolean growTo(long size) {
      int more = Math.toIntExact(size - held);
      if (size <= SMALL_BYTES) {
        return true;
      }
      boolean fits = free.tryAcquire(more);
      held += fits ? more : 0;
      return fits;
    }

    public void release() {
      free.release(held);
      held = 0;
    }
  }

  public static ResourceExhausted full() {
    return new ResourceExhausted(
        "Cannot read the request: this admin already holds %d MiB of requests. Try again"
            .formatted(HeapLimits.ALL_REQUESTS_BYTES / HeapLimits.MIB));
  }
}
