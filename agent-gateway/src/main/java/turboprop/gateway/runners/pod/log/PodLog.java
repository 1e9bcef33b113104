package turboprop.gateway.runners.pod.log;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.runtime.telemetry.ExecutionLog;

/**
 * Follows the log of one attempt's primary container, and stores it as it grows. Any thread may
 * call it. A log that cannot be read or stored changes no result.
 */
public final class PodLog {
  private static final Logger LOG = Logger.getLogger(PodLog.class);

  /** Each flush is a write to the store, so they become rarer as the task goes on. */
  private static final Duration EARLY_FLUSH_DELAY = Duration.ofMillis(500);

  private static final Duration LATE_FLUSH_DELAY = Duration.ofSeconds(3);
  private static final int EARLY_FLUSHES = 120;
  private static final Duration BOOKMARK_INTERVAL = Duration.ofSeconds(10);
  private static final Duration FIRST_RETRY = Duration.ofMillis(250);
  private static final Duration LONGEST_RETRY = Duration.ofSeconds(16);

  /** An open request that has been silent for this long has delivered all that there is. */
  private static final Duration DRAINED = Duration.ofMillis(200);

  /** For reading the end of the log, and again for storing it. */
  private static final Duration FINISH_TIMEOUT = Duration.ofSeconds(15);

  private final KubeletLogs kubelet;
  private final TaskFiles files;
  private final Attempt attempt;
  private final RunnerLoop loop;
  private final LogPageWriter writer;

  private TimestampedLines lines = new TimestampedLines(LogBookmark.START.position());
  private CompletableFuture<Void> ready = CompletableFuture.completedFuture(null);

  /** How much of what comes next an earlier gateway has stored. */
  private long storedAlready;

  /** Set once the container has started. */
  private @Nullable Pod pod;

  private Cancellable adoption = RunnerLoop.NOTHING;
  private @Nullable Cancellable request;
  private @Nullable Cancellable reopening;
  private @Nullable Cancellable flushing;
  private long flushes;
  private long bookmarkedAt = System.nanoTime();
  private long lastPieceAt = System.nanoTime() - DRAINED.toNanos();
  private boolean backedUp;

  /** Whether the latest request has delivered something or ended well, and has not failed. */
  private boolean upToDate;

  private Duration retryDelay = FIRST_RETRY;
  private boolean closed;

  public PodLog(KubeletLogs kubelet, TaskFiles files, Attempt attempt, RunnerLoop loop) {
    this.kubelet = kubelet;
    this.files = files;
    this.attempt = attempt;
    this.loop = loop;
    this.writer = new LogPageWriter(files, attempt, loop);
  }

  /** Goes on from what an earlier gateway stored. Call it first. */
  public void adopt() {
    loop.execute(
        () -> {
          ready = new CompletableFuture<>();
          Uni<Void> read =
              writer
                  .adopt()
                  .chain(() -> files.readLogPart(bookmarkUri(), LogBookmark.BYTES))
                  .map(stored -> stored.map(LogBookmark::decode).orElse(LogBookmark.START))
                  .emitOn(loop)
                  .invoke(this::resumeAt)
                  .replaceWithVoid();
          adoption = retrying(read).subscribe().with(ready::complete);
        });
  }

  public void observe(Pod current) {
    loop.execute(
        () -> {
          boolean first = pod == null;
          if (!first || ContainerStates.primaryHasLog(current)) {
            pod = current;
            if (first || ContainerStates.primaryIsRunning(current)) {
              follow();
            }
          }
        });
  }

  /**
   * Stores the rest of the log, within half a minute. It never fails.
   *
   * @param givenUp why the pod's node is not to be asked any more, if so
   */
  public Uni<Void> finish(Optional<String> givenUp) {
    return Uni.createFrom()
        .deferred(() -> pod == null ? Uni.createFrom().voidItem() : storeRest(givenUp))
        .runSubscriptionOn(loop)
        .onFailure()
        .invoke(this::warn)
        .onFailure()
        .recoverWithNull()
        .eventually(this::close);
  }

  public void close() {
    loop.execute(
        () -> {
          stopFollowing();
          adoption.cancel();
        });
  }

  private void resumeAt(LogBookmark bookmark) {
    lines = new TimestampedLines(bookmark.position());
    storedAlready = Math.max(0, writer.end() - bookmark.offset());
  }

  private void follow() {
    if (closed || request != null || reopening != null) {
      return;
    }
    long openedAt = System.nanoTime();
    request =
        whenReady()
            .chain(() -> read(true))
            .subscribe()
            .with(done -> onEnd(openedAt, false), failure -> onEnd(openedAt, true));
  }

  /** An answer also ends when the kubelet or the API server restarts, or after a long silence. */
  private void onEnd(long openedAt, boolean failed) {
    request = null;
    upToDate = !failed;
    if (hasPassed(LONGEST_RETRY, openedAt)) {
      retryDelay = FIRST_RETRY;
    } else if (retryDelay.compareTo(LONGEST_RETRY) < 0) {
      retryDelay = retryDelay.multipliedBy(2);
    }
    reopening =
        loop.after(
            retryDelay,
            () -> {
              reopening = null;
              if (pod != null && ContainerStates.primaryIsRunning(pod)) {
                follow();
              }
            });
  }

  /** Makes room first, so that the buffer does not grow with each try while the store is away. */
  private Uni<Void> read(boolean follow) {
    return Uni.createFrom()
        .deferred(() -> writer.isFull() ? writer.flush() : Uni.createFrom().voidItem())
        .runSubscriptionOn(loop)
        .map(room -> new KubeletLogs.Request(requireNonNull(pod), lines.restart(), follow))
        .chain(next -> kubelet.read(next, this::take));
  }

  private Uni<Void> take(byte[] piece) {
    lastPieceAt = System.nanoTime();
    upToDate = true;
    ByteString text = lines.take(piece);
    int repeated = (int) Math.min(storedAlready, text.size());
    storedAlready -= repeated;
    writer.append(text.substring(repeated));
    if (repeated < text.size()) {
      flushLater();
    }
    if (!writer.isFull()) {
      return Uni.createFrom().voidItem();
    }
    backedUp = true;
    return writer
        .flush()
        .eventually(
            () -> {
              backedUp = false;
              lastPieceAt = System.nanoTime();
            });
  }

  private void flushLater() {
    if (flushing == null && !closed) {
      flushing =
          loop.after(flushes++ < EARLY_FLUSHES ? EARLY_FLUSH_DELAY : LATE_FLUSH_DELAY, this::flush);
    }
  }

  private void flush() {
    var bookmark = new LogBookmark(writer.end(), lines.position());
    flushing =
        retrying(writer.flush().chain(() -> storeIfDue(bookmark)))
            .subscribe()
            .with(
                done -> {
                  flushing = null;
                  if (writer.end() > bookmark.offset()) {
                    flushLater();
                  }
                });
  }

  private Uni<Void> storeIfDue(LogBookmark bookmark) {
    if (!hasPassed(BOOKMARK_INTERVAL, bookmarkedAt)) {
      return Uni.createFrom().voidItem();
    }
    bookmarkedAt = System.nanoTime();
    return files.storeLogPart(bookmarkUri(), bookmark.encode());
  }

  private Uni<Void> storeRest(Optional<String> givenUp) {
    Uni<Optional<String>> obstacle =
        givenUp.isPresent() ? Uni.createFrom().item(givenUp) : readRest();
    return obstacle
        .invoke(this::stopFollowing)
        .chain(
            cause ->
                whenReady()
                    .invoke(() -> cause.ifPresent(this::noteGap))
                    .chain(() -> retrying(writer.flush()))
                    .ifNoItem()
                    .after(FINISH_TIMEOUT)
                    .fail());
  }

  /**
   * Gives the reason if the end of the log is missing. The kubelet drops a deleted pod's log at
   * once, so the last request may fail although the one that followed the log got all of it.
   */
  private Uni<Optional<String>> readRest() {
    return whenReady()
        .chain(this::drained)
        .invoke(this::stopFollowing)
        .chain(
            () ->
                read(false)
                    .onFailure(failure -> !(failure instanceof KubeletLogs.Refused))
                    .retry()
                    .withBackOff(FIRST_RETRY)
                    .atMost(2)
                    .onFailure(failure -> failure instanceof KubeletLogs.Refused && upToDate)
                    .recoverWithNull())
        .ifNoItem()
        .after(FINISH_TIMEOUT)
        .failWith(() -> new IllegalStateException("It could not be read in time"))
        .map(done -> Optional.<String>empty())
        .onFailure()
        .recoverWithItem(
            failure -> Optional.of(requireNonNullElse(failure.getMessage(), failure.toString())))
        .emitOn(loop);
  }

  /** A new request would miss what the kubelet has rotated away, so an open one ends its work. */
  private Uni<Void> drained() {
    return request == null || (!backedUp && hasPassed(DRAINED, lastPieceAt))
        ? Uni.createFrom().voidItem()
        : loop.pause(DRAINED).chain(this::drained);
  }

  private void noteGap(String cause) {
    writer.append(ByteString.copyFromUtf8("\n[The rest of this log is missing. " + cause + "]\n"));
  }

  private void stopFollowing() {
    closed = true;
    Stream.of(request, reopening, flushing).filter(Objects::nonNull).forEach(Cancellable::cancel);
  }

  private Uni<Void> whenReady() {
    return Uni.createFrom().completionStage(() -> ready.copy()).emitOn(loop);
  }

  private Uni<Void> retrying(Uni<Void> work) {
    return work.onFailure()
        .retry()
        .withBackOff(FIRST_RETRY, LATE_FLUSH_DELAY)
        .indefinitely()
        .emitOn(loop);
  }

  private String bookmarkUri() {
    return LogBookmark.uri(files.layout(attempt).folder());
  }

  private void warn(Throwable cause) {
    ExecutionLog.about(
        attempt.execution(),
        () -> LOG.warnf("Cannot store the end of the log of %s: %s", attempt, cause));
  }

  private static boolean hasPassed(Duration time, long sinceNanos) {
    return System.nanoTime() - sinceNanos >= time.toNanos();
  }
}
