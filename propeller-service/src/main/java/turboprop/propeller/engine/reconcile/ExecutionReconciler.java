package turboprop.propeller.engine.reconcile;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.propeller.engine.run.Caching;
import turboprop.propeller.engine.run.EventContext;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.Stopping;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunStage;
import turboprop.v1.AttemptId;
import turboprop.v1.StatusCheck;
import turboprop.v1.StatusChecked;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/**
 * Compares an execution with admin's status check, and replaces the records that were lost. Admin
 * repeats its checks, so losing a replacement does no harm. If the two agree, no row changes and
 * nothing is reported.
 */
public final class ExecutionReconciler {
  /** A transition that admin still lacks after this long is probably lost, not just delayed. */
  private static final Duration IN_TRANSIT = Duration.ofSeconds(10);

  private final StatusCheck check;
  private final EventContext ctx;
  private final NodeHandler.AdminView admin;

  private ExecutionReconciler(StatusCheck check, EventContext ctx) {
    this.check = check;
    this.ctx = ctx;
    Set<AttemptId> open = new HashSet<>(check.getOpenChildrenList());
    open.addAll(check.getLeaseWaitersList());
    open.addAll(check.getDeferredList());
    admin =
        new NodeHandler.AdminView(open, check.getPartial(), Set.copyOf(check.getSetSignalsList()));
  }

  public static void onCheck(StatusCheck check, EventContext ctx) {
    Execution execution = ctx.execution();
    AttemptChecks.send(ctx);
    long restated = Math.max(execution.progress.getRestatedThrough(), execution.restatingThrough);
    if (check.getMissed().getLast() > restated) {
      Restatement.begin(check.getMissed(), ctx);
    } else if (isCurrent(check, execution.progress)) {
      new ExecutionReconciler(check, ctx).compare();
    }
  }

  /** Fails an execution whose acceptance has expired from Kafka, since it may have run long ago. */
  public static void onAcceptanceLost(NodeRun root, EventContext ctx) {
    String message = "Kafka has lost the records of this execution. Whether it ran is unknown";
    Stopping.unconfirmed(root, ctx);
    Stopping.fail(root, RunFailures.recordsLost(message), ctx);
  }

  /**
   * Whether the check was sent well after the last transition. Otherwise the two may have crossed,
   * or the check is a repeat.
   */
  static boolean isCurrent(StatusCheck check, ExecutionProgress.Builder progress) {
    return Times.isAfter(check.getSentAt(), Times.after(progress.getReportedAt(), IN_TRANSIT));
  }

  /** Repeats the request that the run waits on, if any. A run that is closing asks by itself. */
  static void askAgain(NodeRun run, EventContext ctx) {
    if (run.attempt().hasClosing()) {
      return;
    }
    if (Caching.awaitsAnswer(run)) {
      Caching.askAgain(run, ctx);
    } else if (run.stage() == RunStage.WORKING) {
      run.handler().askAgain(run, ctx);
    }
  }

  private void compare() {
    Execution execution = ctx.execution();
    if (check.getRecorded() + 1 < execution.progress.getNextTransition()) {
      answer(List.of());
      return;
    }
    List<AttemptId> released =
        Stream.concat(check.getLeaseHoldersList().stream(), check.getLeaseWaitersList().stream())
            .filter(claimant -> !execution.runs.containsKey(NodeRun.rowOf(claimant)))
            .toList();
    if (!released.isEmpty()) {
      answer(released);
    }
    execution.runs.values().stream()
        .filter(this::isUnanswered)
        .sorted(Comparator.comparing(NodeRun::row))
        .forEach(run -> ctx.schedule(next -> next.restating(() -> askAgain(run, next))));
  }

  /**
   * Admin has read every transition, so it has answered each request that it does not have open.
   */
  private boolean isUnanswered(NodeRun run) {
    return Caching.awaitsAnswer(run)
        ? run.stage() == RunStage.AWAITING_CACHE || admin.hasClosed(run)
        : run.handler().isAnswerLost(run, admin, ctx);
  }

  private void answer(List<AttemptId> released) {
    ctx.report(
        Transition.newBuilder()
            .setStatusChecked(
                StatusChecked.newBuilder()
                    .setRestatedThrough(ctx.execution().progress.getRestatedThrough())
                    .addAllReleased(released)));
  }
}
