package turboprop.gateway.runners.process.files;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jboss.logging.Logger;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.telemetry.ExecutionLog;

/**
 * Copies an attempt's log file to the blob store as it grows. An empty log costs no write. It
 * remembers nothing across a restart: the next gateway writes the same pages again. A log that
 * cannot be stored changes no result.
 */
public final class LogShipper {
  private static final Logger LOG = Logger.getLogger(LogShipper.class);
  private static final Duration INTERVAL = Duration.ofMillis(400);
  private static final Duration LAST_PAUSE = Duration.ofSeconds(1);
  private static final int LAST_TRIES = 30;
  private static final int PAGES_AT_ONCE = 8;

  private final TaskFiles files;
  private final Attempt attempt;
  private final LocalLog local;
  private final Executor later;
  private final Lock shipping = new ReentrantLock();
  private volatile boolean stopped;

  /** The page in which the stored log ends. Guarded by the lock. */
  private LogPage last = new LogPage(0, ByteString.EMPTY);

  public LogShipper(TaskFiles files, Attempt attempt, LocalLog local, Executor threads) {
    this.files = files;
    this.attempt = attempt;
    this.local = local;
    this.later =
        CompletableFuture.delayedExecutor(INTERVAL.toMillis(), TimeUnit.MILLISECONDS, threads);
  }

  /** Ships in the background until {@link #stop}. */
  public void start() {
    later.execute(this::tick);
  }

  public void stop() {
    stopped = true;
  }

  /** Blocks until the rest is stored, the store has been away too long, or an interrupt. */
  public void finish() {
    try {
      shipping.lockInterruptibly();
      try {
        shipWithRetries();
      } finally {
        shipping.unlock();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (IOException | RuntimeException e) {
      ExecutionLog.about(
          attempt.execution(),
          () -> LOG.warnf("Cannot store the end of the log of %s: %s", attempt, e));
    }
  }

  private void tick() {
    shipping.lock();
    try {
      if (stopped) {
        return;
      }
      ship();
    } catch (IOException | RuntimeException e) {
      ExecutionLog.about(
          attempt.execution(), () -> LOG.debugf("Cannot store the log of %s yet: %s", attempt, e));
    } finally {
      shipping.unlock();
    }
    start();
  }

  private void shipWithRetries() throws IOException, InterruptedException {
    for (int tries = 1; tries < LAST_TRIES; tries++) {
      try {
        shipWithText();
        return;
      } catch (BlobStoreUnavailable e) {
        Thread.sleep(LAST_PAUSE.toMillis());
      }
    }
    shipWithText();
  }

  /** Takes note of its progress only once all is stored, so that a failed round is repeated. */
  private void ship() throws IOException {
    LocalLog.Contents log = local.contents();
    long end = log.end();
    if (end <= last.end() || log.isQuiet()) {
      return;
    }
    long firstKept = LogPage.firstKept(end);
    LogPage page = firstKept > last.end() ? new LogPage(firstKept, ByteString.EMPTY) : last;
    List<LogPage> full = new ArrayList<>();
    while (page.end() < end) {
      ByteString more = log.read(page.end(), Math.min(page.start() + LogPage.BYTES, end));
      page = new LogPage(page.start(), page.bytes().concat(more));
      if (page.bytes().size() == LogPage.BYTES) {
        full.add(page);
        page = new LogPage(page.end(), ByteString.EMPTY);
      }
      if (full.size() == PAGES_AT_ONCE || (page.end() == end && !full.isEmpty())) {
        files.storeLog(attempt, full).await().indefinitely();
        full.clear();
      }
    }
    files.storeLog(attempt, List.of(page)).await().indefinitely();
    last = page;
  }

  private void shipWithText() throws IOException {
    ship();
    if (last.end() > 0) {
      ByteString text = local.contents().read(LogPage.firstKept(last.end()), last.end());
      files.storeLogText(attempt, text).await().indefinitely();
    }
  }
}
