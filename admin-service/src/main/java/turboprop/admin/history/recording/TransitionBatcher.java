package turboprop.admin.history.recording;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jboss.logging.Logger;
import turboprop.runtime.machine.Records;

/**
 * Commits one batch at a time, and collects the records that arrive meanwhile into the next. A
 * request or an outcome is committed at once. Records that only report progress wait briefly, so
 * that the steps of a quick workflow share one commit. Safe for any thread.
 */
final class TransitionBatcher {
  static final int MAX_RECORDS = 4000;
  private static final long MAX_BYTES = 16L << 20;
  private static final Logger LOG = Logger.getLogger(TransitionBatcher.class);

  private final Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> commit;
  private final Executor afterLinger;
  private List<ConsumerRecord<String, byte[]>> gathered = new ArrayList<>();
  private long gatheredBytes;
  private CompletableFuture<Boolean> taken = new CompletableFuture<>();
  private boolean due;
  private boolean lingering;
  private boolean committing;

  /**
   * @param commit fails only if nothing more may be committed
   * @param afterLinger runs its work a moment later
   */
  TransitionBatcher(
      Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> commit, Executor afterLinger) {
    this.commit = commit;
    this.afterLinger = afterLinger;
  }

  /** Completes as soon as there is room for more. */
  Uni<Void> accept(List<ConsumerRecord<String, byte[]>> records) {
    boolean awaited = records.stream().anyMatch(TransitionBatcher::isAwaited);
    Uni<Void> room;
    boolean startsLingering;
    CompletableFuture<Boolean> batch;
    synchronized (this) {
      gathered.addAll(records);
      gatheredBytes +=
          records.stream()
              .mapToLong(record -> record.value() == null ? 0 : record.value().length)
              .sum();
      boolean full = gathered.size() >= MAX_RECORDS || gatheredBytes >= MAX_BYTES;
      room =
          full
              ? Uni.createFrom().completionStage(taken).replaceWithVoid()
              : Uni.createFrom().voidItem();
      due |= awaited || full;
      startsLingering = !due && !lingering;
      lingering |= startsLingering;
      batch = taken;
    }
    if (startsLingering) {
      afterLinger.execute(() -> endLinger(batch));
    }
    commitIfDue();
    return room;
  }

  /** True for a request, an execution's outcome, and a bad record. */
  private static boolean isAwaited(ConsumerRecord<String, byte[]> record) {
    return TransitionRecords.readIfValid(record).filter(Records::isRoutine).isEmpty();
  }

  private void endLinger(CompletableFuture<Boolean> batch) {
    synchronized (this) {
      due |= batch == taken;
    }
    commitIfDue();
  }

  private void commitIfDue() {
    List<ConsumerRecord<String, byte[]>> batch;
    CompletableFuture<Boolean> room;
    synchronized (this) {
      if (committing || !due || gathered.isEmpty()) {
        return;
      }
      batch = gathered;
      room = taken;
      gathered = new ArrayList<>();
      gatheredBytes = 0;
      taken = new CompletableFuture<>();
      committing = true;
      due = false;
      lingering = false;
    }
    commit
        .apply(batch)
        .subscribe()
        .with(done -> onCommitted(), failure -> LOG.debug("No longer recording", failure));
    room.complete(true);
  }

  private void onCommitted() {
    synchronized (this) {
      committing = false;
    }
    commitIfDue();
  }
}
