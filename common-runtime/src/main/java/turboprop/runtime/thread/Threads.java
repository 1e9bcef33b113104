package turboprop.runtime.thread;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Creates the services' own threads. All are named daemons, and a pool starts them on demand. */
public final class Threads {
  private Threads() {}

  /** Starts one thread for a long-running loop. */
  public static Thread start(String name, Runnable loop) {
    Thread thread = factory(name).newThread(loop);
    thread.start();
    return thread;
  }

  /** A pool for blocking calls whose callers limit how many are queued. */
  public static ThreadPoolExecutor pool(String name, int threads) {
    return pool(name, threads, Integer.MAX_VALUE);
  }

  /** A pool for blocking calls. Idle threads end, and a full queue rejects further work. */
  public static ThreadPoolExecutor pool(String name, int threads, int maxQueued) {
    var queue = new LinkedBlockingQueue<Runnable>(maxQueued);
    var pool = new ThreadPoolExecutor(threads, threads, 1, TimeUnit.MINUTES, queue, factory(name));
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** Gives each task a thread at once. The caller limits how many tasks there are. */
  public static ExecutorService perTask(String name) {
    return Executors.newCachedThreadPool(factory(name));
  }

  /** A pool that can also delay work. Work that arrives after shutdown is dropped. */
  public static ScheduledThreadPoolExecutor scheduler(String name, int threads) {
    var dropped = new ThreadPoolExecutor.DiscardPolicy();
    var scheduler = new ScheduledThreadPoolExecutor(threads, factory(name), dropped);
    scheduler.setRemoveOnCancelPolicy(true);
    return scheduler;
  }

  /** Threads get the class loader of the pool's creator, whichever thread submits work first. */
  public static ThreadFactory factory(String name) {
    ClassLoader loader = Thread.currentThread().getContextClassLoader();
    return work -> {
      Thread thread = new Thread(work, name);
      thread.setDaemon(true);
      thread.setContextClassLoader(loader);
      return thread;
    };
  }
}
