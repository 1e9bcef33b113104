package turboprop.gateway.core.runner;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Optional;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.state.v1.Placement;
import turboprop.v1.InstanceStatus;

/**
 * One kind of compute. A runner stores nothing about an attempt: the gateway keeps its placement
 * and handle, and gives them back after a restart. No method blocks, and any thread may call it.
 */
public interface Runner {
  /** Stored in each {@link Placement}, so it must never change. */
  String name();

  /** The plugins, and with them the task types, that the router is to send to this runner. */
  List<TaskPlugin> plugins();

  /**
   * Waits until the attempt could start at once, and starts nothing. Room given during subscription
   * saves the attempt a commit. The result may be cancelled, or fail with {@link AttemptFailure}.
   */
  Uni<Reservation> reserve(Attempt attempt, Placement placement, AttemptWait wait);

  /**
   * Starts an attempt whose placement has been committed. This happens at most once per attempt.
   * The reservation's slot is now the runner's to release.
   */
  AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer);

  /**
   * Takes up an attempt that an earlier owner may have started. The handle is missing only if the
   * placement says that the work {@linkplain Placement#getClaims claims} its attempt.
   */
  AttemptRun find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, RunObserver observer);

  /**
   * Stops any work that this runner can find for an attempt whose placement and handle the database
   * has lost, and starts none. It completes once that work has stopped.
   */
  default Uni<Void> stopUnrecorded(Attempt attempt) {
    return Uni.createFrom().voidItem();
  }

  /** Adds the runner's health and load to the gateway's heartbeat. */
  void describe(InstanceStatus.Builder heartbeat);
}
