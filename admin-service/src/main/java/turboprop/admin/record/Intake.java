package turboprop.admin.record;

import io.smallrye.mutiny.Uni;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jboss.logging.Logger;

/**
 * Commits one batch at a time, and gathers whatever arrives meanwhile into the next. So a lone
 * record waits for nothing, and under load batches grow. Safe for any thread.
 */
final class Intake {
  static final int MAX_RECORDS = 4000;
  private static final long MAX_BYTES = 16L << 20;
  private static final Logger LOG = Logger.getLogger(Intake.class);

  private final Function<List<Arrival>, Uni<Void>> commit;
  private List<Arrival> gathered = new ArrayList<>();
  private long gatheredBytes;
  private CompletableFuture<Boolean> taken = new CompletableFuture<>();
  private boolean committing;

  /**
   * @param commit fails only if nothing more may be committed
   */
  Intake(Function<List<Arrival>, Uni<Void>> commit) {
    this.commit = commit;
  }

  /** Completes as soon as there is room for more. */
  Uni<Void> accept(List<Arrival> arrivals) {
    Uni<Void> room;
    boolean wasIdle;
    synchronized (this) {
      gathered.addAll(arrivals);
      gatheredBytes += arrivals.stream().mapToLong(arrival -> arrival.value().size()).sum();
      room =
          gathered.size() < MAX_RECORDS && gatheredBytes < MAX_BYTES
              ? Uni.createFrom().voidItem()
              : Uni.createFrom().completionStage(taken).replaceWithVoid();
      wasIdle = !committing;
      committing = true;
    }
    if (wasIdle) {
      commitNext();
    }
    return room;
  }

  private void commitNext() {
    List<Arrival> batch;
    CompletableFuture<Boolean> room;
    synchronized (this) {
      if (gathered.isEmpty()) {
        committing = false;
        return;
      }
      batch = gathered;
      room = taken;
      gathered = new ArrayList<>();
      gatheredBytes = 0;
      taken = new CompletableFuture<>();
    }
    commit
        .apply(batch)
        .subscribe()
        .with(done -> commitNext(), failure -> LOG.debug("No longer recording", failure));
    room.complete(true);
  }
}
