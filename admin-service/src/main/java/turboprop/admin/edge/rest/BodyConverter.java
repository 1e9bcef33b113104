package turboprop.admin.edge.rest;

import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.WorkerExecutor;
import java.util.function.Supplier;

/** Converts large bodies on a few threads of their own, so that no event loop waits for one. */
final class BodyConverter {
  private static final int LARGE_BYTES = 16 * 1024;
  private static final int THREADS = 4;

  private final WorkerExecutor workers;

  BodyConverter(Vertx vertx) {
    this.workers = vertx.createSharedWorkerExecutor("turboprop-json", THREADS);
  }

  static boolean isLarge(long bytes) {
    return bytes >= LARGE_BYTES;
  }

  /** The answer arrives on the caller's context. */
  <T> Future<T> convert(long bytes, Supplier<T> conversion) {
    if (isLarge(bytes)) {
      return workers.executeBlocking(conversion::get, false);
    }
    try {
      return Future.succeededFuture(conversion.get());
    } catch (RuntimeException e) {
      return Future.failedFuture(e);
    }
  }
}
