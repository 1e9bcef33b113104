package turboprop.admin.read.log;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Multi;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.Optional;
import java.util.concurrent.Semaphore;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.runtime.blob.BlobStore;
import turboprop.v1.LogChunk;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;
import turboprop.v1.ReadLogRequest;

/** Streams that follow a log last long, so they have a limit apart from that of plain reads. */
@Singleton
@Typed(RpcProvider.class)
final class LogRpc extends TurbopropServiceImplBase implements RpcProvider {
  private static final int MAX_STREAMS = 256;

  private final Semaphore followers = new Semaphore(MAX_STREAMS);
  private final Semaphore readers = new Semaphore(MAX_STREAMS);
  private final BlobStore store;
  private final LogSources sources;

  LogRpc(@ReactiveDataSource("admin") Pool pool, BlobStore store) {
    this.store = store;
    this.sources = new LogSources(pool, store.root());
  }

  @Override
  public Multi<LogChunk> readLog(ReadLogRequest request) {
    Semaphore places = request.getFollow() ? followers : readers;
    if (!places.tryAcquire()) {
      throw new ResourceExhausted(
          "Cannot read the log: this admin has reached its limit of %d logs being %s at once"
              .formatted(MAX_STREAMS, request.getFollow() ? "followed" : "read"));
    }
    var cursor =
        new LogCursor(store, () -> sources.find(request.getId(), request.getAttempt()), request);
    return Multi.createBy()
        .repeating()
        .uni(cursor::more)
        .whilst(chunk -> !cursor.isFinished())
        .filter(Optional::isPresent)
        .map(Optional::orElseThrow)
        .onTermination()
        .invoke(() -> places.release());
  }
}
