package turboprop.propeller.engine.run;

import com.google.protobuf.ByteString;
import java.util.Collection;
import java.util.TreeMap;
import turboprop.state.v1.RunAttempt;

/** The rows of the runs that ended last, from which a lost transition can be restated. */
public final class EndedRuns {
  private static final int MAX_BYTES = 1 << 20;

  /** By the number of the transition that ended the run. */
  private final TreeMap<Long, ByteString> rows = new TreeMap<>();

  private long bytes;

  /** The part of the last attempt that an ended run's row keeps, to report its end again. */
  static RunAttempt summaryOf(NodeRun run) {
    RunAttempt.Builder attempt = run.attempt();
    RunAttempt.Builder summary = RunAttempt.newBuilder();
    if (attempt.hasChild()) {
      summary.setChild(attempt.getChild());
    }
    if (run.isElement()) {
      return summary.build();
    }
    if (attempt.hasTask()) {
      summary.setTask(attempt.getTask()).setTaskType(attempt.getTaskType());
    }
    if (attempt.hasFutures()) {
      summary.setFutures(attempt.getFutures()).setGraphOpen(attempt.getGraphOpen());
    }
    if (attempt.hasDynamicWorkflow()) {
      summary.setDynamicWorkflow(attempt.getDynamicWorkflow());
    }
    return summary.setDeckUri(attempt.getDeckUri()).build();
  }

  public void add(long endedIn, ByteString row) {
    if (rows.putIfAbsent(endedIn, row) == null) {
      bytes += row.size();
    }
    while (bytes > MAX_BYTES) {
      bytes -= rows.pollFirstEntry().getValue().size();
    }
  }

  public Collection<ByteString> between(long first, long last) {
    return rows.subMap(Math.min(first, last), true, last, true).values();
  }
}
