package turboprop.gateway.runners.pod.warm;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskLog;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jboss.logging.Logger;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.pod.warm.worker.WorkerAnswer;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.telemetry.ExecutionLog;

/**
 * Copies an attempt's log from its worker to the blob store. The worker has the log, so nothing is
 * buffered here, and a gateway that adopts the attempt writes the same pages again. A log that
 * cannot be stored changes no result. Runs on the loop.
 */
final class WarmLog {
  private static final Logger LOG = Logger.getLogger(WarmLog.class);
  private static final Duration FIRST_RETRY = Duration.ofMillis(200);
  private static final Duration LAST_TRIES = Duration.ofSeconds(30);
  private static final int TAIL_BYTES = 8 * 1024;

  private final WarmContext context;
  private final Attempt attempt;
  private final LongFunction<Uni<WorkerAnswer>> readFrom;
  private long stored;
  private String tail = "";

  /**
   * @param readFrom asks the worker, once the attempt has ended, for its log from an offset
   */
  WarmLog(WarmContext context, Attempt attempt, LongFunction<Uni<WorkerAnswer>> readFrom) {
    this.context = context;
    this.attempt = attempt;
    this.readFrom = readFrom;
  }

  /** How much of the log the store has. */
  long stored() {
    return stored;
  }

  /** The log's last lines, once it is finished. */
  String tail() {
    return tail;
  }

  /** Stores what is new. After a failure, the worker's next answer has the same text again. */
  Uni<Void> store(WorkerAnswer answer) {
    return answer.logEnd() <= stored || isQuiet(answer)
        ? Uni.createFrom().voidItem()
        : storePages(answer).onFailure().recoverWithUni(() -> context.loop().pause(FIRST_RETRY));
  }

  /** Stores the rest, and then all of it as one file, which the result links to. */
  Uni<Optional<TaskLog>> finish(WorkerAnswer last) {
    Uni<Optional<TaskLog>> link =
        isQuiet(last)
            ? retrying(context.files().storeLog(attempt, List.of(new LogPage(0, ByteString.EMPTY))))
                .replaceWith(Optional.empty())
            : storeRest(last).chain(() -> storeText(last)).replaceWith(Optional.of(link()));
    return link.ifNoItem()
        .after(LAST_TRIES)
        .fail()
        .onFailure()
        .invoke(this::warn)
        .onFailure()
        .recoverWithItem(Optional.empty())
        .emitOn(context.loop());
  }

  private Uni<Void> storeRest(WorkerAnswer answer) {
    return retrying(storePages(answer))
        .chain(
            () ->
                answer.hasMoreLog()
                    ? readFrom.apply(LogPage.startOf(stored)).chain(this::storeRest)
                    : Uni.createFrom().voidItem());
  }

  private Uni<Void> storeText(WorkerAnswer last) {
    Uni<WorkerAnswer> first =
        last.logStart() == 0 ? Uni.createFrom().item(last) : readFrom.apply(0);
    return first
        .chain(answer -> collect(ByteString.EMPTY, answer))
        .invoke(
            text ->
                tail =
                    text.substring(Math.max(0, text.size() - TAIL_BYTES))
                        .toStringUtf8()
                        .replace("\0", "")
                        .strip())
        .chain(text -> retrying(context.files().storeLogText(attempt, text)));
  }

  private Uni<ByteString> collect(ByteString earlier, WorkerAnswer answer) {
    ByteString text = earlier.concat(answer.log());
    return answer.hasMoreLog() && text.size() <= LogPage.KEPT * LogPage.BYTES
        ? readFrom.apply(answer.logEnd()).chain(next -> collect(text, next))
        : Uni.createFrom().item(text);
  }

  /** Full pages are written before the unfilled one that follows them. */
  private Uni<Void> storePages(WorkerAnswer answer) {
    List<LogPage> full = new ArrayList<>();
    int at = 0;
    for (; at + LogPage.BYTES <= answer.log().size(); at += LogPage.BYTES) {
      full.add(new LogPage(answer.logStart() + at, answer.log().substring(at, at + LogPage.BYTES)));
    }
    var rest = new LogPage(answer.logStart() + at, answer.log().substring(at));
    return (full.isEmpty() ? Uni.createFrom().voidItem() : context.files().storeLog(attempt, full))
        .chain(() -> context.files().storeLog(attempt, List.of(rest)))
        .emitOn(context.loop())
        .invoke(() -> stored = rest.end());
  }

  private Uni<Void> retrying(Uni<Void> write) {
    return write
        .onFailure(BlobStoreUnavailable.class)
        .retry()
        .withBackOff(FIRST_RETRY, FIRST_RETRY.multipliedBy(10))
        .indefinitely();
  }

  private TaskLog link() {
    String uri = LogPage.textUri(context.files().layout(attempt).folder());
    return TaskLog.newBuilder().setName("Log").setUri(uri).build();
  }

  /** flytekit prints a line break as it starts. */
  private static boolean isQuiet(WorkerAnswer answer) {
    return answer.logLength() <= 1 && answer.log().toStringUtf8().isBlank();
  }

  private void warn(Throwable cause) {
    ExecutionLog.about(
        attempt.execution(),
        () -> LOG.warnf("Cannot store the end of the log of %s: %s", attempt, cause));
  }
}
