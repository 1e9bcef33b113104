package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import java.util.Collection;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunAttempt;
import turboprop.state.v1.RunRecord;

/** The rows of the runs that ended last, from which a lost transition can be restated. */
final class EndedRuns {
  private static final int MAX_BYTES = 1 << 20;

  /** By the number of the transition that ended the run. */
  private final TreeMap<Long, ByteString> rows = new TreeMap<>();

  private long bytes;

  /** What the row of an ended run keeps of its last attempt: enough to report its end again. */
  static RunAttempt remainsOf(Run run) {
    RunAttempt.Builder attempt = run.attempt();
    RunAttempt.Builder remains = RunAttempt.newBuilder();
    if (attempt.hasChild()) {
      remains.setChild(attempt.getChild());
    }
    if (run.isElement()) {
      return remains.build();
    }
    if (attempt.hasTask()) {
      remains.setTask(attempt.getTask()).setTaskType(attempt.getTaskType());
    }
    if (attempt.hasFutures()) {
      remains.setFutures(attempt.getFutures()).setGraphOpen(attempt.getGraphOpen());
    }
    if (attempt.hasDynamicWorkflow()) {
      remains.setDynamicWorkflow(attempt.getDynamicWorkflow());
    }
    return remains.setDeckUri(attempt.getDeckUri()).build();
  }

  /** A run that is good for {@link Reports} only. */
  static Run revive(ByteString row) {
    RunRecord.Builder record = Restoration.parse(RunRecord.parser(), row).toBuilder();
    record.getAttemptBuilder().setDoneAt(record.getEndedAt());
    RunRecord.Builder around =
        RunRecord.newBuilder()
            .setNodeId(Run.nodeIdIn(record.getParentRow()))
            .setAttemptNumber(record.getParentAttempt());
    Run parent = new Run(null, Step.NONE, around, Optional.empty());
    return new Run(parent, Step.NONE, record, Optional.empty());
  }

  void add(long endedIn, ByteString row) {
    if (rows.putIfAbsent(endedIn, row) == null) {
      bytes += row.size();
    }
    while (bytes > MAX_BYTES) {
      bytes -= rows.pollFirstEntry().getValue().size();
    }
  }

  Collection<ByteString> between(long first, long last) {
    return rows.subMap(Math.min(first, last), true, last, true).values();
  }

  void clear() {
    rows.clear();
    bytes = 0;
  }
}
