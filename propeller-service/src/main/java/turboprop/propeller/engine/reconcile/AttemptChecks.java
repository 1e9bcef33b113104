package turboprop.propeller.engine.reconcile;

import java.util.Comparator;
import java.util.List;
import turboprop.propeller.engine.run.EventContext;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.state.v1.RunWork;
import turboprop.v1.CheckAttempts;

/** Tells the gateway which attempts propeller waits for, in case a command or status was lost. */
final class AttemptChecks {
  /**
   * A complete list with no attempts, which makes the gateway stop all the execution's attempts.
   */
  static final CheckAttempts NONE_WANTED = CheckAttempts.getDefaultInstance();

  /** This many attempts fit into one record, even with the longest node ids. */
  private static final int PER_RECORD = 2000;

  private AttemptChecks() {}

  static void send(EventContext ctx) {
    List<CheckAttempts.Outstanding> all =
        ctx.execution().runs.values().stream()
            .filter(run -> run.work() == RunWork.TASK && run.attempt().getOutstanding())
            .map(AttemptChecks::describe)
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
