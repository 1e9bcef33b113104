package turboprop.gateway.core.attempt;

import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Outgoing;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;

/**
 * The latest final statuses of all executions, to send again if Kafka loses one. They are not
 * stored, so that ending an attempt costs no further write. Safe for any thread.
 */
final class RecentResults {
  private static final Duration MAX_AGE = Duration.ofMinutes(10);
  private static final int MAX_BYTES = 8 << 20;

  private record Result(Outgoing status, Instant sentAt) {}

  private final Map<String, Result> results = new LinkedHashMap<>();
  private long bytes;

  /** Replaces any earlier result of the attempt, whose commit must have failed. */
  synchronized void add(ExecutionRef execution, AttemptId attempt, Outgoing status, Instant now) {
    Result replaced = results.put(key(execution, attempt), new Result(status, now));
    bytes += status.getSerializedSize();
    bytes -= replaced == null ? 0 : replaced.status().getSerializedSize();
    for (Iterator<Result> oldestFirst = results.values().iterator(); oldestFirst.hasNext(); ) {
      Result oldest = oldestFirst.next();
      if (bytes <= MAX_BYTES && oldest.sentAt().plus(MAX_AGE).isAfter(now)) {
        return;
      }
      bytes -= oldest.status().getSerializedSize();
      oldestFirst.remove();
    }
  }

  synchronized Optional<Outgoing> of(ExecutionRef execution, AttemptId attempt) {
    return Optional.ofNullable(results.get(key(execution, attempt))).map(Result::status);
  }

  private static String key(ExecutionRef execution, AttemptId attempt) {
    return execution.getUid() + "/" + Records.name(attempt);
  }
}
