package turboprop.propeller.sim;

import static turboprop.propeller.sim.World.check;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.SequenceRange;
import turboprop.v1.StatusCheck;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** Stands in for admin's count of each execution's transitions, and for its status checks. */
final class Checks {
  private static final Duration SHORTEST_PAUSE = Duration.ofSeconds(20);

  /** Checks thin out while nothing is lost, which keeps an hour's timeout quick to simulate. */
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

  private static final int MOST_ROUNDS = 2000;

  private record Abort(String cause, Instant at) {}

  private static final class Unfinished {
    final SequenceRange.Builder missed = SequenceRange.newBuilder();
    long recorded;
    Optional<Abort> abort = Optional.empty();
  }

  private final World world;
  private final Map<History, Unfinished> unfinished = new LinkedHashMap<>();
  private Duration pause = SHORTEST_PAUSE;
  private int rounds;

  Checks(World world) {
    this.world = world;
  }

  void start() {
    world.at(world.now().plus(pause), this::sweep);
  }

  void noteLoss() {
    pause = SHORTEST_PAUSE;
  }

  void onLaunched(History execution) {
    unfinished.put(execution, new Unfinished());
  }

  void onAborted(History execution, String cause) {
    Unfinished row = unfinished.get(execution);
    if (row != null && row.abort.isEmpty()) {
      row.abort = Optional.of(new Abort(cause, world.now()));
    }
  }

  /** False for a repeat. */
  boolean record(History execution, Transition transition) {
    Unfinished row = unfinished.get(execution);
    if (row == null || transition.getSequence() <= row.recorded) {
      return false;
    }
    if (transition.getSequence() > row.recorded + 1) {
      row.missed
          .setFirst(row.missed.getFirst() == 0 ? row.recorded + 1 : row.missed.getFirst())
          .setLast(transition.getSequence() - 1);
    }
    row.recorded = transition.getSequence();
    if (transition.getStatusChecked().getRestatedThrough() >= row.missed.getLast()) {
      row.missed.clear();
    }
    if (execution.hasEnded()) {
      unfinished.remove(execution);
    }
    return true;
  }

  void checkAllEnded() {
    check(unfinished.isEmpty(), "Admin lacks outcomes:", unfinished.size());
  }

  private void sweep() {
    Duration waited = pause;
    pause = waited.compareTo(LONGEST_PAUSE) < 0 ? waited.multipliedBy(3).dividedBy(2) : waited;
    List.copyOf(unfinished.entrySet()).forEach(each -> send(each.getKey(), each.getValue()));
    if (!unfinished.isEmpty() && ++rounds < MOST_ROUNDS) {
      start();
    }
  }

  private void send(History execution, Unfinished row) {
    if (row.recorded == 0 && row.abort.isEmpty()) {
      world.admin.send(execution, ExecutionEvent.newBuilder().setAccepted(execution.accepted));
    }
    StatusCheck.Builder check =
        world
            .admin
            .stillOpenFor(execution)
            .setInfo(execution.accepted.getInfo())
            .setSentAt(Times.timestamp(world.now()))
            .setNextSequence(1)
            .setRecorded(row.recorded)
            .setMissed(row.missed);
    row.abort
        .filter(abort -> abort.at().plusSeconds(10).isBefore(world.now()))
        .ifPresent(abort -> check.setAbortCause(abort.cause()));
    world.admin.send(execution, ExecutionEvent.newBuilder().setStatusCheck(check));
  }
}
