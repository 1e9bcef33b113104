package turboprop.gateway.runners.pod.log;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.runtime.blob.LogPage;

/** Stores a log that arrives as a stream. Only the loop that it is given may call it. */
public final class LogPageWriter {
  private static final int BUFFER_BYTES = 2 * LogPage.BYTES;

  private final TaskFiles files;
  private final Attempt attempt;
  private final Executor loop;

  /** The log from the start of its first page that is not stored as a full one. */
  private LogPage rest = new LogPage(0, ByteString.EMPTY);

  private long storedEnd = -1;
  private CompletableFuture<Void> latestFlush = CompletableFuture.completedFuture(null);

  public LogPageWriter(TaskFiles files, Attempt attempt, Executor loop) {
    this.files = files;
    this.attempt = attempt;
    this.loop = loop;
  }

  /** Goes on from what an earlier gateway stored. Call it before anything is appended. */
  public Uni<Void> adopt() {
    return files
        .readLogPart(LogPage.lastUri(files.layout(attempt).folder()), LogPage.STORED_BYTES)
        .emitOn(loop)
        .invoke(
            stored ->
                stored
                    .flatMap(LogPage::decode)
                    .ifPresent(
                        page -> {
                          rest = page;
                          storedEnd = page.end();
                        }))
        .replaceWithVoid();
  }

  public void append(ByteString text) {
    rest = new LogPage(rest.start(), rest.bytes().concat(text));
  }

  public long end() {
    return rest.end();
  }

  /** Whether to flush before appending more. */
  public boolean isFull() {
    return rest.bytes().size() >= BUFFER_BYTES;
  }

  /**
   * Stores all that has been appended, after any flush under way. An empty log is stored too, which
   * tells it from a missing one. A flush that failed may be repeated.
   */
  public Uni<Void> flush() {
    return Uni.createFrom()
        .completionStage(
            () -> {
              latestFlush =
                  Uni.createFrom()
                      .completionStage(latestFlush)
                      .onFailure()
                      .recoverWithNull()
                      .emitOn(loop)
                      .chain(this::store)
                      .subscribeAsCompletionStage();
              return latestFlush.copy();
            })
        .runSubscriptionOn(loop)
        .emitOn(loop);
  }

  private Uni<Void> store() {
    if (rest.end() == storedEnd) {
      return Uni.createFrom().voidItem();
    }
    List<LogPage> full = new ArrayList<>();
    LogPage page = rest;
    while (page.bytes().size() >= LogPage.BYTES) {
      full.add(new LogPage(page.start(), page.bytes().substring(0, LogPage.BYTES)));
      page = new LogPage(page.start() + LogPage.BYTES, page.bytes().substring(LogPage.BYTES));
    }
    LogPage last = page;
    return (full.isEmpty() ? Uni.createFrom().voidItem() : files.storeLog(attempt, full))
        .chain(() -> files.storeLog(attempt, List.of(last)))
        .emitOn(loop)
        .invoke(
            () -> {
              storedEnd = last.end();
              rest = new LogPage(last.start(), rest.bytes().substring(full.size() * LogPage.BYTES));
            });
  }
}
