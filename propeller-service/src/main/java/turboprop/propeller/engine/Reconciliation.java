package turboprop.propeller.engine;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunStage;
import turboprop.v1.AttemptId;
import turboprop.v1.StatusCheck;
import turboprop.v1.StatusChecked;
import turboprop.v1.Transition;

/**
 * Compares an execution with what admin knows of it, and makes up for the records that were lost.
 * Checks keep coming, so whatever this sends may be lost too. If the two agree, it changes no row
 * and reports nothing.
 */
final class Reconciliation {
  /** A transition that admin lacks for longer than this is probably not just on its way. */
  private static final Duration IN_TRANSIT = Duration.ofSeconds(10);

  private final StatusCheck check;
  private final Turn turn;
  private final Set<AttemptId> openInAdmin = new HashSet<>();
  private final Set<String> setSignals;

  private Reconciliation(StatusCheck check, Turn turn) {
    this.check = check;
    this.turn = turn;
    openInAdmin.addAll(check.getOpenChildrenList());
    openInAdmin.addAll(check.getLeaseWaitersList());
    openInAdmin.addAll(check.getDeferredList());
    setSignals = Set.copyOf(check.getSetSignalsList());
  }

  static void onCheck(StatusCheck check, Turn turn) {
    Execution execution = turn.execution();
    AttemptChecks.send(turn);
    long restated = Math.max(execution.progress.getRestatedThrough(), execution.restatingThrough);
    if (check.getMissed().getLast() > restated) {
      Restatement.begin(check.getMissed(), turn);
    } else if (isCurrent(check, execution.progress)) {
      new Reconciliation(check, turn).compare();
    }
  }

  /** It may have run long ago, so it must not start now. */
  static void onAcceptanceLost(Run root, Turn turn) {
    String message = "Kafka has lost the records of this execution. Whether it ran is unknown";
    Stopping.unconfirmed(root, turn);
    Stopping.fail(root, Failures.recordsLost(message), turn);
  }

  /** False for a check that crossed a transition, and so for any that is read a second time. */
  static boolean isCurrent(StatusCheck check, ExecutionProgress.Builder progress) {
    return Turn.isAfter(check.getSentAt(), Turn.after(progress.getReportedAt(), IN_TRANSIT));
  }

  /** Repeats the request that the run waits on, if any. A run that is closing asks by itself. */
  static void askAgain(Run run, Turn turn) {
    if (run.attempt().hasClosing()) {
      return;
    }
    if (Caching.awaitsAnswer(run)) {
      Caching.askAgain(run, turn);
    } else if (run.stage() == RunStage.WORKING) {
      Handler.of(run.work()).askAgain(run, turn);
    }
  }

  private void compare() {
    Execution execution = turn.execution();
    if (check.getRecorded() + 1 < execution.progress.getNextTransition()) {
      answer(List.of());
      return;
    }
    List<AttemptId> released =
        Stream.concat(check.getLeaseHoldersList().stream(), check.getLeaseWaitersList().stream())
            .filter(claimant -> !execution.runs.containsKey(Run.rowOf(claimant)))
            .toList();
    if (!released.isEmpty()) {
      answer(released);
    }
    execution.runs.values().stream()
        .filter(this::isUnanswered)
        .sorted(Comparator.comparing(Run::row))
        .forEach(run -> turn.schedule(next -> next.restating(() -> askAgain(run, next))));
  }

  /** Admin has served every request, so it has answered those that it does not have open. */
  private boolean isUnanswered(Run run) {
    boolean isClosed = !check.getPartial() && !openInAdmin.contains(run.attemptId());
    if (Caching.awaitsAnswer(run)) {
      return run.stage() == RunStage.AWAITING_CACHE || isClosed;
    }
    return switch (run.work()) {
      case LAUNCH_PLAN -> run.attempt().getOutstanding() && isClosed;
      case DYNAMIC ->
          run.attempt().getAwaitingLaunchPlans() && !openInAdmin.contains(run.attemptId());
      case GATE -> GateHandler.awaitedSignal(run, turn).filter(setSignals::contains).isPresent();
      default -> false;
    };
  }

  private void answer(List<AttemptId> released) {
    turn.report(
        Transition.newBuilder()
            .setStatusChecked(
                StatusChecked.newBuilder()
                    .setRestatedThrough(turn.execution().progress.getRestatedThrough())
                    .addAllReleased(released)));
  }
}
