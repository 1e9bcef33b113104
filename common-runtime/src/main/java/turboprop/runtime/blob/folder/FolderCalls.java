package turboprop.runtime.blob.folder;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import turboprop.runtime.blob.StoreThreads;

/**
 * Runs calls to a file system that may hang, as a network volume does. Such a call cannot be
 * interrupted, so it keeps its pool thread while its caller gets a timeout. A call times out only
 * if no other call has ended during the timeout either, so a slow call on a healthy volume
 * continues.
 */
final class FolderCalls implements AutoCloseable {
  private final ThreadPoolExecutor pool = StoreThreads.pool();
  private final AtomicLong ended = new AtomicLong();
  private final Duration timeout;

  FolderCalls(Duration timeout) {
    this.timeout = timeout;
  }

  /** Fails as the call does, or with a {@link TimeoutException} or a rejection by the pool. */
  <T> CompletableFuture<T> run(Supplier<T> call) {
    CompletableFuture<T> result = new CompletableFuture<>();
    Runnable task =
        () -> {
          try {
            result.complete(call.get());
          } catch (RuntimeException | Error e) {
            result.completeExceptionally(e);
          } finally {
            ended.incrementAndGet();
          }
        };
    try {
      pool.execute(task);
    } catch (RejectedExecutionException e) {
      return CompletableFuture.failedFuture(e);
    }
    return unlessStalled(result, task);
  }

  @Override
  public void close() {
    pool.shutdown();
  }

  private <T> CompletableFuture<T> unlessStalled(CompletableFuture<T> result, Runnable task) {
    long before = ended.get();
    return result
        .copy()
        .orTimeout(timeout.toMillis(), TimeUnit.MILLISECONDS)
        .exceptionallyCompose(
            failure -> {
              if (result.isDone()) {
                return result;
              }
              if (ended.get() != before) {
                return unlessStalled(result, task);
              }
              pool.remove(task);
              return CompletableFuture.failedFuture(failure);
            });
  }
}
