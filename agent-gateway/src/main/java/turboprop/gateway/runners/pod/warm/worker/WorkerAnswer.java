package turboprop.gateway.runners.pod.warm.worker;

import com.google.protobuf.ByteString;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.pod.warm.rules.TaskEnding;
import turboprop.runtime.blob.LogPage;

/**
 * What a worker says about an attempt that it knows.
 *
 * @param terminating the worker was told to exit, and is stopping all its attempts
 * @param hadOomKill the kernel killed some process of the pod while the attempt ran
 * @param logStart the offset of {@code log}, which is the start of a page
 * @param logLength of all that the task has printed
 */
public record WorkerAnswer(
    Optional<TaskEnding> ending,
    boolean terminating,
    boolean hadOomKill,
    List<String> notes,
    long logStart,
    long logLength,
    ByteString log) {
  private static final int MAX_NOTES = 8;
  private static final int MAX_NOTE_BYTES = 500;

  /** Empty if the worker has not heard of the attempt. Throws for a malformed answer. */
  public static Optional<WorkerAnswer> parse(JsonObject json) {
    if (json.getBoolean("unknown", false)) {
      return Optional.empty();
    }
    Instant endedAt = Instant.ofEpochMilli(Math.max(0, json.getLong("endedAt")));
    return Optional.of(
        new WorkerAnswer(
            Optional.ofNullable(json.getString("ending"))
                .map(text -> new TaskEnding(text, endedAt)),
            json.getBoolean("terminating"),
            json.getLong("oomKills") > 0,
            json.getJsonArray("notes").stream()
                .limit(MAX_NOTES)
                .map(note -> TaskReports.shortened(String.valueOf(note), MAX_NOTE_BYTES))
                .toList(),
            LogPage.startOf(Math.max(0, json.getLong("logStart"))),
            json.getLong("logLength"),
            ByteString.copyFrom(Base64.getUrlDecoder().decode(json.getString("log")))));
  }

  public long logEnd() {
    return logStart + log.size();
  }

  /** Whether asking again would give more of the log at once. */
  public boolean hasMoreLog() {
    return log.size() >= LogPage.BYTES && logEnd() < logLength;
  }
}
