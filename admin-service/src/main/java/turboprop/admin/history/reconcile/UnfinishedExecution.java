package turboprop.admin.history.reconcile;

import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.admin.store.LaunchedExecution;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Launch;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.AttemptId;
import turboprop.v1.Data;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.StatusCheck;
import turboprop.workflow.Times;

/** What admin knows of one unfinished execution, and the records that it sends to check it. */
final class UnfinishedExecution {
  private static final int MAX_LIST_BYTES = 400 << 10;

  private final Row row;
  private final LaunchedExecution launched;

  UnfinishedExecution(Row row) {
    this.row = row;
    launched =
        new LaunchedExecution(
            Stored.message(row, "launch", Launch.parser()),
            Stored.optional(row, "unconfirmed_inputs", Data.parser())
                .orElse(Data.getDefaultInstance()),
            row.getString("cluster"),
            row.getLong("last_sequence"));
  }

  /**
   * @param now a time before the row was read
   * @param retention how long the topics keep records. An acceptance is sent again only within that
   *     time, while the cluster is sure to recognise a repeat
   */
  List<Outgoing> records(Instant now, Duration retention) {
    if (!launched.isPlaced()) {
      return launched.unconfirmedPrelude();
    }
    boolean isUnheardOf =
        launched.recorded() < launched.nextSequence() && row.getString("abort_cause") == null;
    boolean isExpired =
        isUnheardOf
            && Stored.time(row, "admitted_at")
                .filter(at -> Times.instant(at).plus(retention).isAfter(now))
                .isEmpty();
    List<Outgoing> records =
        new ArrayList<>(
            isUnheardOf && !isExpired ? launched.acceptance(now) : launched.unconfirmedPrelude());
    StatusCheck.Builder check =
        check().setSentAt(Times.timestamp(now)).setAcceptanceExpired(isExpired);
    ExecutionEvent event =
        ExecutionEvent.newBuilder().setExecution(launched.ref()).setStatusCheck(check).build();
    records.add(Records.withinLimit(Records.of(event, check.getSentAt())));
    return records;
  }

  private StatusCheck.Builder check() {
    StatusCheck.Builder check =
        requestsStillOpen()
            .setInfo(launched.info())
            .setIsChild(row.getBoolean("is_child"))
            .setNextSequence(launched.nextSequence())
            .setRecorded(launched.recorded());
    if (row.getLong("missed_from") > 0) {
      check
          .getMissedBuilder()
          .setFirst(row.getLong("missed_from"))
          .setLast(row.getLong("missed_through"));
    }
    // A recent abort may still be on its way. It must arrive first, as it carries its deadline.
    if (row.getString("abort_cause") != null && row.getBoolean("is_settled")) {
      check.setAbortCause(row.getString("abort_cause"));
    }
    int bytes = 0;
    for (Buffer id : list("signals")) {
      bytes += id.length();
      if (bytes <= MAX_LIST_BYTES / 2) {
        check.addSetSignals(id.toString());
      }
    }
    return check;
  }

  private StatusCheck.Builder requestsStillOpen() {
    StatusCheck.Builder open = StatusCheck.newBuilder();
    list("children")
        .forEach(to -> open.addOpenChildren(Stored.parse(to, ReplyTo.parser()).getRequester()));
    list("holders").forEach(id -> open.addLeaseHolders(Stored.parse(id, AttemptId.parser())));
    list("waiters").forEach(id -> open.addLeaseWaiters(Stored.parse(id, AttemptId.parser())));
    for (String name : row.getArrayOfStrings("deferred")) {
      open.addDeferred(Records.attempt(name));
    }
    if (open.build().getSerializedSize() > MAX_LIST_BYTES) {
      return StatusCheck.newBuilder().setPartial(true);
    }
    return open.setPartial(
        open.getOpenChildrenCount() == ExecutionProgressSql.MAX_LISTED
            || open.getLeaseWaitersCount() == ExecutionProgressSql.MAX_LISTED);
  }

  private List<Buffer> list(String column) {
    return List.of(row.getDelegate().getArrayOfBuffers(column));
  }
}
