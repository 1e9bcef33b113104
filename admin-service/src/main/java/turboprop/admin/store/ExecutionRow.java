package turboprop.admin.store;

import flyteidl.admin.ExecutionSpec;
import flyteidl.core.WorkflowExecution;
import io.vertx.mutiny.sqlclient.Row;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Optional;
import turboprop.admin.base.rows.Stored;
import turboprop.state.v1.Launch;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.Data;

/** A stored execution. Its larger columns are parsed only on request. */
public final class ExecutionRow {
  static final String COLUMNS =
      """
      id, spec, inputs, user_inputs, reply_to, launch, lane is not null as waiting, cluster,
      admitted_at, last_sequence, phase, ended, abort_cause
      """;

  private final Row row;
  private final LaunchedExecution launched;

  ExecutionRow(Row row) {
    this.row = row;
    Launch launch = Stored.message(row, "launch", Launch.parser());
    if (launch.getFormatVersion() > LaunchedExecution.FORMAT_VERSION) {
      throw new IllegalStateException(
          "Cannot read execution %d: a newer version stored it, in format %d"
              .formatted(row.getLong("id"), launch.getFormatVersion()));
    }
    Data inputs = Stored.message(row, "inputs", Data.parser());
    this.launched =
        new LaunchedExecution(
            launch, inputs, row.getString("cluster"), row.getLong("last_sequence"));
  }

  public long id() {
    return row.getLong("id");
  }

  public LaunchedExecution launched() {
    return launched;
  }

  public ExecutionSpec spec() {
    return Stored.message(row, "spec", ExecutionSpec.parser());
  }

  public Data userInputs() {
    return Stored.optional(row, "user_inputs", Data.parser()).orElse(launched.inputs());
  }

  public Optional<ReplyTo> replyTo() {
    return Stored.optional(row, "reply_to", ReplyTo.parser());
  }

  public Optional<Instant> admittedAt() {
    return Optional.ofNullable(row.getOffsetDateTime("admitted_at")).map(OffsetDateTime::toInstant);
  }

  public WorkflowExecution.Phase phase() {
    return WorkflowExecution.Phase.valueOf(row.getString("phase"));
  }

  public Optional<String> abortCause() {
    return Optional.ofNullable(row.getString("abort_cause"));
  }

  public boolean isWaiting() {
    return row.getBoolean("waiting");
  }

  public boolean hasEnded() {
    return row.getBoolean("ended");
  }
}
