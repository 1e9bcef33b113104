package turboprop.propeller.engine.reconcile;

import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.propeller.engine.run.Caching;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.NodeHandler.AdminView;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.Stopping;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptId;
import turboprop.v1.CheckAttempts;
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

  /** A complete but empty list, which makes the gateway stop all the execution's attempts. */
  static final CheckAttempts NONE_WANTED = CheckAttempts.getDefaultInstance();

  /** This many attempts fit into one record, even with the longest node ids. */
  private static final int PER_RECORD = 2000;

  private ExecutionReconciler() {}

  public static void onCheck(StatusCheck check, EngineContext ctx) {
    Execution execution = ctx.execution();
    checkAttempts(ctx);
    long restated = Math.max(execution.progress.getRestatedThrough(), execution.restatingThrough);
    if (check.getMissed().getLast() > restated) {
      Restatement.begin(check.getMissed(), ctx);
    } else if (isCurrent(check, execution.progress)) {
      compare(check, ctx);
    }
  }

  /** Fails an execution whose acceptance has expired from Kafka, since it may have run long ago. */
  public static void onAcceptanceLost(NodeRun root, EngineContext ctx) {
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
  static void askAgain(NodeRun run, EngineContext ctx) {
    if (run.attempt().hasClosing()) {
      return;
    }
    if (Caching.awaitsAnswer(run)) {
      Caching.askAgain(run, ctx);
    } else if (run.stage() == RunStage.WORKING) {
      run.handler().askAgain(run, ctx);
    }
  }

  private static void compare(StatusCheck check, EngineContext ctx) {
    Execution execution = ctx.execution();
    if (check.getRecorded() + 1 < execution.progress.getNextTransition()) {
      answer(List.of(), ctx);
      return;
    }
    List<AttemptId> released =
        Stream.concat(check.getLeaseHoldersList().stream(), check.getLeaseWaitersList().stream())
            .filter(claimant -> !execution.runs.containsKey(NodeRun.rowOf(claimant)))
            .toList();
    if (!released.isEmpty()) {
      answer(released, ctx);
    }
    Set<AttemptId> open = new HashSet<>(check.getOpenChildrenList());
    open.addAll(check.getLeaseWaitersList());
    open.addAll(check.getDeferredList());
    var admin = new AdminView(open, check.getPartial(), Set.copyOf(check.getSetSignalsList()));
    execution.runs.values().stream()
        .filter(run -> isUnanswered(run, admin, ctx))
        .sorted(Comparator.comparing(NodeRun::row))
        .forEach(run -> ctx.schedule(next -> next.restating(() -> askAgain(run, next))));
  }

  /** Admin has read every transition, so it has answered each request that is not open there. */
  private static boolean isUnanswered(NodeRun run, AdminView admin, EngineContext ctx) {
    return Caching.awaitsAnswer(run)
        ? run.stage() == RunStage.AWAITING_CACHE || admin.hasClosed(run)
        : run.handler().isAnswerLost(run, admin, ctx);
  }

  static void answer(List<AttemptId> released, EngineContext ctx) {
    var answer = StatusChecked.newBuilder().addAllReleased(released);
    answer.setRestatedThrough(ctx.execution().progress.getRestatedThrough());
    ctx.report(Transition.newBuilder().setStatusChecked(answer));
  }

  /** Tells the gateway which attempts propeller waits for, in case a command or status was lost. */
  private static void checkAttempts(EngineContext ctx) {
    List<CheckAttempts.Outstanding> all =
        ctx.execution().runs.values().stream()
            .filter(run -> run.work() == RunWork.TASK && run.attempt().getOutstanding())
            .map(ExecutionReconciler::describe)
            .sorted(Comparator.comparingLong(CheckAttempts.Outstanding::getLaunchedIn))
            .toList();
    for (int from = 0; from < all.size(); from += PER_RECORD) {
      ctx.check(
          CheckAttempts.newBuilder()
              .addAllAttempts(all.subList(from, Math.min(from + PER_RECORD, all.size())))
              .setPart(all.size() <= PER_RECORD ? 0 : from / PER_RECORD + 1)
              .build());
    }
  }

  private static CheckAttempts.Outstanding describe(NodeRun run) {
    return CheckAttempts.Outstanding.newBuilder()
        .setAttempt(run.attemptId())
        .setLaunchedIn(run.attempt().getLaunchedIn())
        .setNextStatus(run.attempt().getNextStatus())
        .setStopping(run.isStopping())
        .build();
  }
}
