package turboprop.propeller.engine;

import java.util.Comparator;
import java.util.List;
import turboprop.state.v1.RunWork;
import turboprop.v1.CheckAttempts;

/** Tells the gateway which attempts propeller waits for, in case a command or status was lost. */
final class AttemptChecks {
  /** A complete list without an attempt, so the gateway stops all that it has. */
  static final CheckAttempts NONE_WANTED = CheckAttempts.getDefaultInstance();

  /** So many fit into a record, even with the longest node ids. */
  private static final int PER_RECORD = 2000;

  private AttemptChecks() {}

  static void send(Turn turn) {
    List<CheckAttempts.Outstanding> all =
        turn.execution().runs.values().stream()
            .filter(run -> run.work() == RunWork.TASK && run.attempt().getOutstanding())
            .map(AttemptChecks::describe)
            .sorted(Comparator.comparingLong(CheckAttempts.Outstanding::getLaunchedIn))
            .toList();
    for (int from = 0; from < all.size(); from += PER_RECORD) {
      turn.check(
          CheckAttempts.newBuilder()
              .addAllAttempts(all.subList(from, Math.min(from + PER_RECORD, all.size())))
              .setPart(all.size() <= PER_RECORD ? 0 : from / PER_RECORD + 1)
              .build());
    }
  }

  private static CheckAttempts.Outstanding describe(Run run) {
    return CheckAttempts.Outstanding.newBuilder()
        .setAttempt(run.attemptId())
        .setLaunchedIn(run.attempt().getLaunchedIn())
        .setNextStatus(run.attempt().getNextStatus())
        .setStopping(run.isStopping())
        .build();
  }
}
