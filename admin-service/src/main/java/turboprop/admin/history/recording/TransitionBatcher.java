package turboprop.admin.history.recording;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import turboprop.runtime.machine.Records;

/**
 * Commits one batch at a time, and collects the records that arrive meanwhile into the next. A
 * request or an outcome is committed at once. Records that only report progress wait briefly, so
 * that the steps of a quick workflow share one commit. For one thread only.
 */
final class TransitionBatcher {
  static final int MAX_RECORDS = 4000;
  private static final long MAX_BYTES = 16L << 20;

  private final Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> commit;
  private final Executor afterLinger;
  private List<ConsumerRecord<String, byte[]>> gathered = new ArrayList<>();
  private long gatheredBytes;
  private CompletableFuture<Void> taken = new CompletableFuture<>();
  private boolean due;
  private boolean lingering;
  private boolean committing;

  /**
   * @param commit completes on that thread, and never fails
   * @param afterLinger runs its work on that thread, a moment later
   */
  TransitionBatcher(
      Function<List<ConsumerRecord<String, byte[]>>, Uni<Void>> commit, Executor afterLinger) {
    this.commit = commit;
    this.afterLinger = afterLinger;
  }

  /** Completes as soon as there is room for more. */
  Uni<Void> accept(List<ConsumerRecord<String, byte[]>> records) {
    gathered.addAll(records);
    for (ConsumerRecord<String, byte[]> record : records) {
      gatheredBytes += record.value() == null ? 0 : record.value().length;
    }
    boolean full = gathered.size() >= MAX_RECORDS || gatheredBytes >= MAX_BYTES;
    due = due || full || records.stream().anyMatch(TransitionBatcher::isAwaited);
    CompletableFuture<Void> batch = taken;
    if (!due && !lingering) {
      lingering = true;
      afterLinger.execute(() -> endLinger(batch));
    }
    commitIfDue();
    return full ? Uni.createFrom().completionStage(batch) : Uni.createFrom().voidItem();
  }

  /** True for a request, an execution's outcome, and a bad record. */
  private static boolean isAwaited(ConsumerRecord<String, byte[]> record) {
    return TransitionRecords.readIfValid(record).filter(Records::isRoutine).isEmpty();
  }

  private void endLinger(CompletableFuture<Void> batch) {
    due |= batch == taken;
    commitIfDue();
  }

  private void commitIfDue() {
    if (committing || !due || gathered.isEmpty()) {
      return;
    }
    List<ConsumerRecord<String, byte[]>> batch = gathered;
    CompletableFuture<Void> room = taken;
    gathered = new ArrayList<>();
    gatheredBytes = 0;
    taken = new CompletableFuture<>();
    committing = true;
    due = false;
    lingering = false;
    commit.apply(batch).subscribe().with(done -> onCommitted());
    room.complete(null);
  }

  private void onCommitted() {
    committing = false;
    commitIfDue();
  }
}
