package turboprop.admin.read.execution;

import com.google.protobuf.Duration;
import com.google.protobuf.Timestamp;
import flyteidl.core.ExecutionError;
import flyteidl.core.TaskExecution;
import flyteidl.core.TaskLog;
import io.vertx.mutiny.sqlclient.Row;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.base.rows.Stored;
import turboprop.workflow.Times;

/** What the closures of executions, nodes and attempts have in common. */
final class Closures {
  private static final int LISTED_MESSAGE_BYTES = 100;

  /** The times of a row. It is not changed after its end, so its last update is its end. */
  record Lifetime(
      Timestamp created, Timestamp updated, Optional<Timestamp> started, boolean ended) {
    static Lifetime of(Row row) {
      return new Lifetime(
          Stored.time(row, "created_at").orElseThrow(),
          Stored.time(row, "updated_at").orElseThrow(),
          Stored.time(row, "started_at"),
          row.getBoolean("ended"));
    }

    /** Never negative, although the two times may come from different clocks. */
    Optional<Duration> duration() {
      return started
          .filter(start -> ended)
          .map(start -> Times.between(start, updated))
          .map(span -> span.isNegative() ? Duration.getDefaultInstance() : Times.proto(span));
    }
  }

  private Closures() {}

  /** The error as a list shows it, with only the start of its message. */
  static ExecutionError brief(ExecutionError error) {
    CharBuffer message = CharBuffer.wrap(error.getMessage());
    boolean cut =
        StandardCharsets.UTF_8
            .newEncoder()
            .encode(message, ByteBuffer.allocate(LISTED_MESSAGE_BYTES), true)
            .isOverflow();
    return cut
        ? error.toBuilder().setMessage(error.getMessage().substring(0, message.position())).build()
        : error;
  }

  static List<TaskLog> visible(List<TaskLog> logs, TaskExecution.Phase phase) {
    boolean pending =
        phase == TaskExecution.Phase.QUEUED
            || phase == TaskExecution.Phase.WAITING_FOR_RESOURCES
            || phase == TaskExecution.Phase.INITIALIZING;
    return logs.stream()
        .filter(log -> !pending || log.getShowWhilePending())
        .filter(log -> !Phases.isFinal(phase) || !log.getHideOnceFinished())
        .toList();
  }
}
