package turboprop.runtime.blob;

import java.util.concurrent.ThreadPoolExecutor;
import turboprop.runtime.thread.Threads;

/** Where a store does what may block. Idle threads end, and a full queue refuses work. */
public final class StoreThreads {
  private static final int THREADS = 16;
  private static final int MAX_QUEUED = 100_000;

  private StoreThreads() {}

  public static ThreadPoolExecutor pool() {
    return Threads.pool("blob-store", THREADS, MAX_QUEUED);
  }
}
