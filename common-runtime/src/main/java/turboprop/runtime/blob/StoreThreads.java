package turboprop.runtime.blob;

import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Where a store does what may block. Idle threads end, and a full queue refuses work. */
public final class StoreThreads {
  private static final int THREADS = 16;
  private static final int MAX_QUEUED = 100_000;

  private StoreThreads() {}

  public static ThreadPoolExecutor pool() {
    var pool =
        new ThreadPoolExecutor(
            THREADS,
            THREADS,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(MAX_QUEUED),
            StoreThreads::thread);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  private static Thread thread(Runnable work) {
    Thread thread = new Thread(work, "blob-store");
    thread.setDaemon(true);
    return thread;
  }
}
