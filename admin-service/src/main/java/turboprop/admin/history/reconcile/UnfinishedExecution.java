package turboprop.admin.history.reconcile;

import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import turboprop.admin.base.rows.Stored;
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
  private static final int MAX_LISTED = 5000;
  private static final int MAX_LIST_BYTES = 400 << 10;

  /** One statement, so that the lists are as of the last recorded transition. */
  static final String BY_IDS =
      """
      select e.id, e.launch, e.cluster, e.admitted_at, e.last_sequence, e.missed_from,
        e.missed_through, e.abort_cause, e.reply_to is not null as is_child,
        e.updated_at < now() - interval '10 seconds' as is_settled,
        case when e.last_sequence <= e.own_sequence then e.inputs end as unconfirmed_inputs,
        array(select c.reply_to from admin.executions c
              where c.parent_id = e.id and not c.ended and c.reply_to is not null
              limit %1$d) as children,
        array(select c.requester from admin.cache_claims c
              where c.execution_id = e.id and not exists (
                select from admin.cache_claims b where b.key = c.key and b.ticket < c.ticket)
              limit %1$d) as holders,
        array(select c.requester from admin.cache_claims c
              where c.execution_id = e.id and exists (
                select from admin.cache_claims b where b.key = c.key and b.ticket < c.ticket)
              limit %1$d) as waiters,
        array(select d.requester from admin.deferred_transitions d
              where d.execution_id = e.id and d.requester is not null limit %1$d) as deferred,
        array(select s.name from admin.signals s
              where s.execution_id = e.id and s.value is not null
              order by s.updated_at desc limit %1$d) as signals
      from admin.executions e where e.id = any($1) and not e.ended
      """
          .formatted(MAX_LISTED);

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
   * @param retention the topics'. A tombstone is sure to meet an acceptance sent within that time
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
    // A recent abort may still be on its way, and only that has its deadline.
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
        open.getOpenChildrenCount() == MAX_LISTED || open.getLeaseWaitersCount() == MAX_LISTED);
  }

  private List<Buffer> list(String column) {
    return List.of(row.getDelegate().getArrayOfBuffers(column));
  }
}
