package turboprop.admin.read.log;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.machine.ExecutionFolders;
import turboprop.v1.BlobRef;
import turboprop.v1.LogChunk;
import turboprop.v1.ReadLogRequest;

/**
 * One client's position in a log. It holds at most two pages, and reads the next only when the
 * client asks for more. It reads the attempt's state before the log. The gateway stores a log
 * before it reports the end, so a log that is read after the end is complete.
 */
final class LogCursor {
  private static final Duration PAUSE = Duration.ofMillis(500);
  private static final Duration QUIET_PAUSE = Duration.ofSeconds(1);
  private static final int LOOKS_UNTIL_QUIET = 60;

  /** A last page of the same size is nearly always the same page, and is read only this often. */
  private static final int LOOKS_PER_READ = 10;

  private static final int MAX_EVIDENCE_BYTES = 4 << 20;

  private final BlobStore store;
  private final Supplier<Uni<LogSource>> history;
  private final ReadLogRequest request;
  private final LogChunker chunker = new LogChunker();

  private String folder = "";
  private LogPage last = new LogPage(0, ByteString.EMPTY);
  private long lastStoredBytes = -1;
  private long position;
  private long looksWithoutNews;
  private boolean looked;
  private boolean ended;
  private volatile boolean finished;

  LogCursor(BlobStore store, Supplier<Uni<LogSource>> history, ReadLogRequest request) {
    this.store = store;
    this.history = history;
    this.request = request;
  }

  boolean isFinished() {
    return finished;
  }

  /**
   * The next chunk. If there is none and the cursor is not finished, call again. One call at a
   * time.
   */
  Uni<Optional<LogChunk>> more() {
    if (!looked) {
      return look().invoke(this::begin).replaceWith(Optional.empty());
    }
    if (position < last.end()) {
      looksWithoutNews = 0;
      position = Math.max(position, LogPage.firstKept(last.start()));
      return position < last.start() ? fromFullPage() : Uni.createFrom().item(from(last));
    }
    if (ended || !request.getFollow()) {
      finished = true;
      return Uni.createFrom().item(ended ? chunker.rest() : Optional.<LogChunk>empty());
    }
    return Uni.createFrom()
        .voidItem()
        .onItem()
        .delayIt()
        .by(++looksWithoutNews < LOOKS_UNTIL_QUIET ? PAUSE : QUIET_PAUSE)
        .chain(this::look)
        .replaceWith(Optional.empty());
  }

  private void begin() {
    looked = true;
    long offset = request.getOffset();
    position = offset < 0 ? Math.max(0, last.end() + offset) : offset;
  }

  private Uni<Void> look() {
    return history.get().chain(this::lookInStore);
  }

  private Uni<Void> lookInStore(LogSource source) {
    if (looked && !source.folder().equals(folder)) {
      // The execution was deleted, and another has its name.
      ended = true;
      return Uni.createFrom().voidItem();
    }
    if (!source.mayHaveLog()) {
      throw source.elsewhere();
    }
    folder = source.folder();
    ended = source.ended();
    return store
        .find(LogPage.lastUri(folder))
        .chain(found -> found.map(this::readLast).orElseGet(() -> withoutPages(source)));
  }

  private Uni<Void> readLast(BlobRef stored) {
    if (!ended && stored.getSize() == lastStoredBytes && looksWithoutNews % LOOKS_PER_READ != 0) {
      return Uni.createFrom().voidItem();
    }
    lastStoredBytes = stored.getSize();
    return read(stored.getUri(), LogPage.STORED_BYTES)
        .invoke(content -> last = content.flatMap(LogPage::decode).orElse(last))
        .replaceWithVoid();
  }

  private Uni<Void> withoutPages(LogSource source) {
    Uni<Optional<ByteString>> evidence =
        ended
            ? read(ExecutionFolders.podEvidence(folder), MAX_EVIDENCE_BYTES)
            : Uni.createFrom().item(Optional.empty());
    return evidence
        .invoke(
            saved -> {
              if (saved.isEmpty() && !source.mayBeSilent()) {
                throw source.elsewhere();
              }
              saved.ifPresent(text -> last = new LogPage(0, text));
            })
        .replaceWithVoid();
  }

  /** A page that a later one has replaced is skipped, which the client sees in the offsets. */
  private Uni<Optional<LogChunk>> fromFullPage() {
    long start = LogPage.startOf(position);
    return read(LogPage.fullUri(folder, start), LogPage.STORED_BYTES)
        .map(
            stored -> {
              Optional<LogChunk> chunk =
                  stored
                      .flatMap(LogPage::decode)
                      .filter(page -> page.start() == start && position < page.end())
                      .flatMap(this::from);
              position = start + LogPage.BYTES;
              return chunk;
            });
  }

  private Optional<LogChunk> from(LogPage page) {
    long offset = position;
    position = Math.min(page.end(), offset + LogPage.BYTES);
    return chunker.take(
        offset,
        page.bytes().substring((int) (offset - page.start()), (int) (position - page.start())));
  }

  /** A task can write to its folder, so whatever is too large to be ours counts as missing. */
  private Uni<Optional<ByteString>> read(String uri, int maxBytes) {
    return store
        .read(uri, 0, maxBytes + 1)
        .map(content -> Optional.of(content).filter(bytes -> bytes.size() <= maxBytes))
        .onFailure(BlobNotFound.class)
        .recoverWithItem(Optional.empty());
  }
}
