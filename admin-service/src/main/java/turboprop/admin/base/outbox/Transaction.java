package turboprop.admin.base.outbox;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.SqlClient;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import turboprop.admin.base.rows.Statements;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Outgoing;
import turboprop.v1.ExecutionEvent;
import turboprop.workflow.Times;

/** An open transaction, and what is to follow if it commits. Not for use by two threads at once. */
public final class Transaction {
  private final SqlClient sql;
  private final List<Outgoing> records = new ArrayList<>();
  private final List<Runnable> followUps = new ArrayList<>();

  Transaction(SqlClient sql) {
    this.sql = sql;
  }

  public SqlClient sql() {
    return sql;
  }

  /**
   * The record is published at least once if the transaction commits, and never otherwise. The
   * transaction's transitions are acknowledged before any of its other records is sent.
   *
   * @throws IllegalArgumentException if Kafka would refuse the record for its size
   */
  public void announce(Outgoing record) {
    records.add(Records.withinLimit(record));
  }

  /** Announces an event for a cluster, with the present time. */
  public void announce(ExecutionEvent.Builder event) {
    announce(Records.of(event.build(), Times.timestamp(Instant.now())));
  }

  /**
   * PostgreSQL ends a transaction that has been idle for 15 seconds, to free the locks of a frozen
   * replica. Call this before slow work outside the database, such as reading blobs.
   */
  public Uni<Void> allowLongPauses() {
    return Statements.run(sql, "set local idle_in_transaction_session_timeout = '2min'");
  }

  /** The action must not block. A crash can lose it. */
  public void afterCommit(Runnable action) {
    followUps.add(action);
  }

  List<Outgoing> records() {
    return records;
  }

  void committed() {
    followUps.forEach(Runnable::run);
  }
}
